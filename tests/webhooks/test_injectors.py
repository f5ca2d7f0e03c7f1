"""Istio, Linkerd and Vault. `scripts/injector-goldens` holds the first two to their own projects' files."""

import pytest

from podpath.cli.main import main
from tests.sources.clusters import pod, spec, write
from tests.webhooks.builders import check, config_map, fates, requests_of, served, shape_in, thing, web

SECRET = "hunter2"
ISTIOD = served("namespace.sidecar-injector.istio.io", service="istiod")
ISTIO_VALUES = {"global": {"proxy": {"resources": {"requests": {"cpu": "30m"}}}}, "pilot": {"env": {"TOKEN": SECRET}}}
NEVER = {"neverInjectSelector": [{"matchLabels": {"batch": "yes"}}]}
ISTIO = [*ISTIOD, config_map("istio-sidecar-injector", values=ISTIO_VALUES, config=NEVER)]
LINKERD_VALUES = {"proxy": {"resources": {"cpu": {"request": "40m"}}}, "identity": {"issuer": {"key": SECRET}}}
LINKERD = [
    *served("linkerd-proxy-injector.linkerd.io"),
    config_map("linkerd-config", values=LINKERD_VALUES),
    thing("Namespace", "default", annotations={"linkerd.io/inject": "enabled"}),
]
VAULT_ENV = [{"name": "AGENT_INJECT_CPU_REQUEST", "value": "50m"}, {"name": "TOKEN", "value": SECRET}]
VAULT = served("vault.hashicorp.com", env=VAULT_ENV)


def vault(**more):
    given = {"agent-inject": "true", "role": "web", **{key.replace("_", "-"): value for key, value in more.items()}}
    return {f"vault.hashicorp.com/{key}": value for key, value in given.items()}


INJECTED = [
    (ISTIO, web(), {"istio-init": "30m", "istio-proxy": "30m"}),
    (ISTIO, web({"sidecar.istio.io/proxyMemory": "1Gi"}), {"istio-init": None, "istio-proxy": None}),
    (ISTIO, web({"sidecar.istio.io/proxyCPULimit": "1"}), {"istio-init": "1", "istio-proxy": "1"}),
    (ISTIO, web({"sidecar.istio.io/interceptionMode": "NONE"}), {"istio-proxy": "30m"}),
    (ISTIO, web({"sidecar.istio.io/inject": "false"}), {}),
    (ISTIO, web(labels={"batch": "yes"}), {}),
    (ISTIO, web(pod_spec=spec() | {"hostNetwork": True}), {}),
    (LINKERD, web(), {"linkerd-init": "40m", "linkerd-proxy": "40m"}),
    (LINKERD, web({"config.linkerd.io/proxy-cpu-request": "1"}), {"linkerd-init": "1", "linkerd-proxy": "1"}),
    (LINKERD, web({"linkerd.io/inject": "disabled"}), {}),
    (VAULT, web(), {}),
    (VAULT, web(vault()), {"vault-agent-init": "50m", "vault-agent": "50m"}),
    (VAULT, web(vault(agent_pre_populate_only="true", agent_requests_cpu="10m")), {"vault-agent-init": "10m"}),
]


@pytest.mark.parametrize(("cluster", "app", "injected"), INJECTED)
def test_a_dump_and_its_snapshot_inject_the_same_containers(tmp_path, cluster, app, injected):
    dump, snapshot = write(tmp_path / "dump.json", *cluster), tmp_path / "snapshot.json"
    assert main(["snapshot", "--cluster", dump, "-o", str(snapshot)]) == 0
    assert SECRET not in snapshot.read_text()
    for source in (dump, snapshot):
        shape = shape_in(tmp_path, source, app)
        assert (requests_of(shape), shape.doubts) == ({"main": "500m", **injected}, ())


@pytest.mark.parametrize(
    ("namespaces", "fate"), [([], "Unknown"), ([thing("Namespace", "default")], "Running")], ids=["lacks", "has"]
)
def test_a_dump_without_the_namespace_cannot_say_that_it_has_not_opted_in(namespaces, fate):
    opt_in = {"matchLabels": {"istio-injection": "enabled"}}
    istiod = served("namespace.sidecar-injector.istio.io", service="istiod", namespaceSelector=opt_in)
    report = check([*istiod, ISTIO[-1], *namespaces], web())
    assert fates(report) == [fate]
    assert all("labels of Namespace default were not given" in each.summary for each in report.findings)


def test_a_limit_range_gives_an_injected_container_its_defaults(tmp_path):
    limits = thing(
        "LimitRange", "l", "default", spec={"limits": [{"type": "Container", "defaultRequest": {"cpu": "70m"}}]}
    )
    dump = write(tmp_path / "dump.json", *ISTIO, limits)
    assert requests_of(shape_in(tmp_path, dump, web({"sidecar.istio.io/proxyMemory": "1Gi"})))["istio-proxy"] == "70m"


@pytest.mark.parametrize("settings", [[], [config_map("istio-sidecar-injector", values={"global": {"proxy": 3}})]])
def test_without_its_settings_istio_is_in_doubt_unless_a_running_pod_shows_them(tmp_path, settings):
    assert fates(check([*ISTIOD, *settings], web())) == ["Unknown"]
    proxy = {"name": "istio-proxy", "image": "proxy", "resources": {"requests": {"cpu": "7m"}}}
    meshed = {"initContainers": [{"name": "istio-validation", "image": "proxy"}], "containers": [proxy]}
    witness = pod("other", "n1", meshed, annotations={"sidecar.istio.io/status": "{}"})
    shape = shape_in(tmp_path, write(tmp_path / "dump.json", *ISTIOD, *settings, witness), web())
    assert (requests_of(shape), shape.doubts) == ({"istio-validation": "7m", "main": "500m", "istio-proxy": "7m"}, ())


@pytest.mark.parametrize(
    ("cluster", "app", "why"),
    [
        (ISTIO, web({"inject.istio.io/templates": "sidecar,spire"}), "template `spire`"),
        (LINKERD[:-1], web(), "Namespace default was not given"),
        (VAULT, web(vault(agent_json_patch="[]")), "JSON patch"),
    ],
)
def test_what_an_injector_cannot_tell_is_unknown(cluster, app, why):
    report = check(cluster, app)
    assert fates(report) == ["Unknown"]
    assert why in report.findings[0].summary


@pytest.mark.parametrize(
    ("cluster", "app", "said"),
    [
        (ISTIO, web({"sidecar.istio.io/proxyCPU": "lots"}), "invalid value 'lots' for annotation"),
        (ISTIO, web({"sidecar.istio.io/userVolume": '{"a": {"secret": 3}}'}), "cannot unmarshal number"),
        (VAULT, web(vault(role="")), "no Vault role found"),
        (
            VAULT,
            web(vault(), pod_spec=spec() | {"automountServiceAccountToken": False}),
            "service account volume mount",
        ),
    ],
)
def test_an_injector_refuses_in_its_own_words(cluster, app, said):
    report = check(cluster, app)
    assert (report.exit_code(), fates(report)) == (1, [])
    assert said in report.create_errors[0].message


def test_no_fix_edits_an_injected_container_or_offers_a_level_that_still_forbids_it():
    restricted = thing("Namespace", "default", labels={"pod-security.kubernetes.io/enforce": "restricted"})
    [finding] = (each for each in check([*ISTIO, restricted], web()).findings if each.severity == "error")
    assert "privileged" in finding.fixes[0].summary
    assert not any(fix.patch or "baseline" in fix.summary for fix in finding.fixes)
    assert any("injects istio-init" in note for note in finding.notes)
