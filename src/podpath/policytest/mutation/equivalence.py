"""Proofs that a mutant behaves like its policy. They are cautious: what is not proven counts as a survivor."""

from collections.abc import Sequence

from podpath.kube.kinds import Resource
from podpath.kube.objects import Obj
from podpath.policytest.mutation import resource_rules
from podpath.policytest.mutation.scenes import EPHEMERAL, bare_scene, kind_of_request
from podpath.policytest.mutation.solving.directed import fixed_in, roots_of
from podpath.policytest.mutation.solving.facts import Mark
from podpath.policytest.mutation.solving.normal_form import Context, Term, constant, normal_form

_WRITES = ("CREATE", "UPDATE", "DELETE")
_ANY_KIND = Resource("", "", "", "", namespaced=False)
"""It stands for those that a rule names and the cluster does not serve."""
_MAY_VARY = ("dryRun", "requestKind", "requestResource")
_ONLY_UPDATED = ("status", EPHEMERAL)


class Prover:
    """Compares a validating policy with its mutants, for each kind of request that it covers."""

    def __init__(self, spec: Obj, starts: Sequence[tuple[Resource, Obj]]) -> None:
        self._spec = spec
        self._kinds = {kind_of_request(*each): each for each in starts}
        known = {(group, *rest) for name, *rest in self._kinds for group in ("*", name.rpartition("/")[0])}
        unknown = [
            (part, each)
            for name, part, operation, group, *_ in resource_rules.combinations(
                spec["matchConstraints"]["resourceRules"]
            )
            for each in (_WRITES if operation == "*" else (operation,))
            if (group, name, part, each) not in known and (part not in _ONLY_UPDATED or each == "UPDATE")
        ]
        self._kinds |= {(each,): (_ANY_KIND, bare_scene(each)) for _, each in unknown}
        self._can_prove = not spec.get("mutations") and all(not part and each in _WRITES for part, each in unknown)

    def why_equivalent(self, mutant: Obj) -> str:
        """Empty if that is not proven."""
        spec = self._spec
        changed = {field for field in (*spec, *mutant) if spec.get(field) != mutant.get(field)}
        if not self._can_prove or not changed:
            return ""
        if changed == {"failurePolicy"} and not spec.get("paramKind") and not spec.get("auditAnnotations"):
            terms = (term for each in self._kinds.values() for term in verdicts(spec, *each))
            if all(term.total and term.shape.kind == "boolean" for term in terms):
                return "none of its expressions can fail"
        if changed <= {"variables", "matchConditions", "validations"} and all(
            [term.text for term in verdicts(spec, *each)] == [term.text for term in verdicts(mutant, *each)]
            for each in self._kinds.values()
        ):
            return "on the kinds that the policy matches, the schema and the other clauses leave it nothing to decide"
        return ""


def verdicts(spec: Obj, resource: Resource, scene: Obj) -> list[Term]:
    """The normal forms of the match conditions and the validations."""
    names = {name: Term(name, True, shape) for name, shape in roots_of(resource).items()} | {"params": Term("params")}
    names |= {name: constant(None) for name in ("object", "oldObject") if name not in scene}
    names |= {} if resource.namespaced else {"namespaceObject": constant(None)}
    known = {path: value for path, value in fixed_in(resource, scene).items() if path[1] not in _MAY_VARY}
    if resource is _ANY_KIND:
        known = {("request", "operation"): scene["request"]["operation"]}
        names |= {"namespaceObject": Term("namespaceObject")}
    for field in ("name", "namespace") if resource.namespaced else ("name",):
        known |= {(root, "metadata", field): Mark.PRESENT for root in ("object", "oldObject")}
    fixed = {str(path[0]) + "".join(f"[{step!r}]" for step in path[1:]): value for path, value in known.items()}
    variables = {each["name"]: each["expression"] for each in spec.get("variables") or ()}
    sources = (each["expression"] for field in ("matchConditions", "validations") for each in spec.get(field) or ())
    return [normal_form(Context(source, names, variables, fixed)) for source in sources]
