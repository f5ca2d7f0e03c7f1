"""Builders that let a test here read like the Chainsaw test that it runs."""

from pathlib import Path

import yaml

from podpath.policytest.session import Plan, run_tests
from podpath.sources.inputs import Inputs

ROOT = Path(__file__).parents[2]
ADMISSION = "admissionregistration.k8s.io/v1"


def write(file, *documents):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        "---\n".join(each if isinstance(each, str) else yaml.dump(each, sort_keys=False) for each in documents)
    )
    return str(file)


def chainsaw(kind, spec, name="example", version="v1alpha1"):
    return {"apiVersion": f"chainsaw.kyverno.io/{version}", "kind": kind, "metadata": {"name": name}, "spec": spec}


def trying(*operations, name="example", **spec):
    """A test of one step."""
    return chainsaw("Test", {"steps": [{"try": list(operations)}], **spec}, name)


def do(verb, resource, **fields):
    return {verb: {"resource": resource, **fields}}


def denied(verb, resource, words="denied request"):
    return do(verb, resource, expect=[{"check": {f"(contains($error, '{words}'))": True}}])


def config_map(name="settings", labels=None, **data):
    metadata = {"name": name, **({"labels": labels} if labels else {})}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, **({"data": data} if data else {})}


def pod(image="nginx", name="web"):
    spec = {"containers": [{"name": "main", "image": image}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def workload(kind="Deployment", image="nginx", **spec):
    template = {"metadata": {"labels": {"app": "web"}}, "spec": pod(image)["spec"]}
    spec = {"selector": {"matchLabels": {"app": "web"}}, "template": template, **spec}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "web"}, "spec": spec}


def named(obj, **fields):
    """The same object, with only these fields."""
    return {
        "apiVersion": obj["apiVersion"],
        "kind": obj["kind"],
        "metadata": {"name": obj["metadata"]["name"]},
        **fields,
    }


def policy(*expressions, resources=("configmaps",), operations=("CREATE",), binding=None, **spec):
    """A policy and its binding."""
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": list(operations), "resources": list(resources)}
    spec = {"matchConstraints": {"resourceRules": [rule]}, **spec}
    spec["validations"] = [{"expression": each} for each in expressions]
    bound = {"policyName": "rules", "validationActions": ["Deny"], **(binding or {})}
    return [
        {"apiVersion": ADMISSION, "kind": kind, "metadata": {"name": "rules"}, "spec": each}
        for kind, each in (("ValidatingAdmissionPolicy", spec), ("ValidatingAdmissionPolicyBinding", bound))
    ]


def run(folder, *tests, setup=(), **options):
    write(folder / "chainsaw-test.yaml", *tests)
    paths = (write(folder / "setup.yaml", *setup),) if setup else ()
    return run_tests(Plan((str(folder),), Inputs(paths), **options))


def problems(results):
    return [problem.message for test in results.tests for problem in test.problems]


def written_at(place):
    """The text of the line that a problem, a weakness or a mutant points at."""
    return Path(place.file).read_text().split("\n")[place.line - 1].strip()
