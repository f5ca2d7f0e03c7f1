"""Whether some of a policy's `resourceRules` make others needless."""

import itertools
from collections.abc import Iterator

from podpath.kube.objects import Obj


def covers(rules: list[Obj], wanted: list[Obj]) -> bool:
    """Whether the rules match every request that the wanted ones do."""
    have = list(combinations(rules))
    return all(
        any(all(mine in ("*", theirs) for mine, theirs in zip(one, each, strict=True)) for one in have)
        for each in combinations(wanted)
    )


def combinations(rules: list[Obj]) -> Iterator[tuple[str, ...]]:
    """The resource and the subresource are apart, since `*` is every resource and no subresource."""
    for rule in rules:
        lists = (rule.get(field) or ["*"] for field in ("resources", "operations", "apiGroups", "apiVersions"))
        for resource, *rest in itertools.product(*lists, rule.get("resourceNames") or ["*"]):
            yield (*resource.partition("/")[::2], *rest, rule.get("scope") or "*")
