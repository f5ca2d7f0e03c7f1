"""Which requests a policy, a binding or a webhook applies to: resource rules and label selectors. It needs no CEL."""

from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from podpath.engine.admission.request import Request
from podpath.engine.state.documents import has_unseen_labels
from podpath.engine.state.store import Store
from podpath.kube import kinds
from podpath.kube.kinds import Resource
from podpath.kube.objects import NAMESPACE_NAME_LABEL, Key, Labels, Obj, labels_of
from podpath.kube.selectors import Selector, label_selector


class Match(Struct, frozen=True):
    resource: Resource
    """At the version that the rule names, which is the one that expressions see."""
    unsure: str | None = None
    """Why it may not match after all."""


class Rule(Struct, frozen=True):
    operations: frozenset[str]
    groups: frozenset[str]
    versions: frozenset[str]
    resources: frozenset[str]
    names: frozenset[str]
    scope: str

    def covers(self, request: Request, resource: Resource) -> bool:
        if not (
            (request.operation in self.operations or "*" in self.operations)
            and (resource.group in self.groups or "*" in self.groups)
            and (resource.version in self.versions or "*" in self.versions)
        ):
            return False
        return (
            not self.resources.isdisjoint(_spellings(resource.plural, request.subresource))
            and self.scope != ("Cluster" if resource.namespaced else "Namespaced")
            and (not self.names or request.key.name in self.names)
        )


class Criteria(Struct, frozen=True):
    rules: tuple[Rule, ...] | None
    """None allows every resource."""
    exclusions: tuple[Rule, ...]
    exact: bool
    namespaces: Selector
    objects: Selector

    def match(self, request: Request, resource: Resource, *, doubt_unseen: bool = True) -> Match | None:
        """With `doubt_unseen`, a built-in namespace that a dump lacks may have the labels that select it."""
        if self.exclusions and self._covered(self.exclusions, request, resource):
            return None
        covered = resource if self.rules is None else self._covered(self.rules, request, resource)
        if covered is None or (self.objects.requirements and not self._selects_object(request)):
            return None
        if not self.namespaces.requirements:
            return Match(covered)
        selected = self._selects_namespace(request, doubt_unseen)
        if selected is None:
            return Match(covered, f"the labels of Namespace {request.key.namespace} were not given")
        return Match(covered) if selected else None

    def _covered(self, rules: tuple[Rule, ...], request: Request, resource: Resource) -> Resource | None:
        for rule in rules:
            if rule.covers(request, resource):
                return resource
        if self.exact:
            return None
        others = [resource._replace(version=each) for each in _versions(resource) if each != resource.version]
        return next((other for rule in rules for other in others if rule.covers(request, other)), None)

    def _selects_object(self, request: Request) -> bool:
        return any(self.objects.matches(labels_of(obj)) for obj in (request.obj, request.old) if obj is not None)

    def _selects_namespace(self, request: Request, doubt_unseen: bool) -> bool | None:
        key = request.key
        if key.kind == "Namespace":
            return self.namespaces.matches({**labels_of(request.obj), NAMESPACE_NAME_LABEL: key.name})
        if not key.namespace:
            return True
        labels = labels_to_match(request.store, key.namespace, self.namespaces, doubt_unseen=doubt_unseen)
        return None if labels is None else self.namespaces.matches(labels)


def labels_to_match(store: Store, namespace: str, selector: Selector, *, doubt_unseen: bool = True) -> Labels | None:
    """A namespace's labels. None if they were not given, and its name alone does not decide `selector`."""
    key = Key("Namespace", "", namespace)
    labels = {**labels_of(store.get(key) or {}), NAMESPACE_NAME_LABEL: namespace}
    may_opt_in = doubt_unseen and has_unseen_labels(store, namespace) and not selector.matches(labels)
    if not may_opt_in and not store.is_unknown(key):
        return labels
    by_name = [each for each in selector.requirements if each.key == NAMESPACE_NAME_LABEL]
    decided = len(by_name) == len(selector.requirements) or not all(each.accepts(namespace) for each in by_name)
    return labels if decided else None


def match_resources(written: Obj) -> Criteria:
    """Reads a policy's `matchConstraints` or a binding's `matchResources`."""
    rules = _rules(written.get("resourceRules")) or None
    return _criteria(written, rules, _rules(written.get("excludeResourceRules")))


def webhook_criteria(webhook: Obj) -> Criteria:
    """Unlike a binding, a webhook with no rules matches nothing."""
    return _criteria(webhook, _rules(webhook.get("rules")), ())


@cache
def _spellings(plural: str, subresource: str) -> frozenset[str]:
    """The entries of a rule's `resources` that would cover this one."""
    below = f"/{subresource}" if subresource else ""
    return frozenset({plural + below, f"{plural}/*", f"*{below}", "*/*"})


def _criteria(written: Obj, rules: tuple[Rule, ...] | None, exclusions: tuple[Rule, ...]) -> Criteria:
    selectors = (label_selector(written.get(field) or {}) for field in ("namespaceSelector", "objectSelector"))
    return Criteria(rules, exclusions, written.get("matchPolicy") == "Exact", *selectors)


def _rules(written: Iterable[Obj] | None) -> tuple[Rule, ...]:
    return tuple(
        Rule(
            operations=frozenset(rule.get("operations") or ()),
            groups=frozenset(rule.get("apiGroups") or ()),
            versions=frozenset(rule.get("apiVersions") or ()),
            resources=frozenset(rule.get("resources") or ()),
            names=frozenset(rule.get("resourceNames") or ()),
            scope=rule.get("scope") or "*",
        )
        for rule in written or ()
    )


def _versions(resource: Resource) -> list[str]:
    """The versions at which the same objects are served."""
    if resource.definition:
        return [version.get("name", "") for version in resource.definition["spec"]["versions"]]
    if resource.kind != "HorizontalPodAutoscaler":  # the one built-in kind that has two
        return []
    return [api_version.rpartition("/")[2] for api_version in kinds.served_as(resource.kind)]
