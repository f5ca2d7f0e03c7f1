"""Scheduler profiles: which plugins run, with what weights and arguments. Read from a KubeSchedulerConfiguration."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import msgspec

from podpath.engine.scheduler.gang import GangScheduler
from podpath.engine.state.reason import Doubt
from podpath.engine.state.store import Store, Table
from podpath.errors import InputError
from podpath.kube.document import Document
from podpath.kube.objects import FieldPath, Obj, dig, format_path

KIND = "KubeSchedulerConfiguration"
DEFAULT_SCHEDULER = "default-scheduler"

_DEFAULT_PLUGINS = {
    "SchedulingGates": 0,
    "PrioritySort": 0,
    "NodeUnschedulable": 0,
    "NodeName": 0,
    "TaintToleration": 3,
    "NodeAffinity": 2,
    "NodePorts": 0,
    "NodeResourcesFit": 1,
    "VolumeRestrictions": 0,
    "NodeVolumeLimits": 0,
    "VolumeBinding": 0,
    "VolumeZone": 0,
    "PodTopologySpread": 2,
    "InterPodAffinity": 2,
    "DynamicResources": 2,
    "DefaultPreemption": 0,
    "NodeResourcesBalancedAllocation": 1,
    "ImageLocality": 1,
    "DefaultBinder": 0,
    "NodeDeclaredFeatures": 0,
}
"""In the order that they run, each with its weight as a score."""

_PLUGIN_SET = {"enabled": [{"name": str, "weight": int}], "disabled": [{"name": str}]}
_RESOURCES = [{"name": str, "weight": int}]
_EXPRESSIONS = [{"key": str, "operator": str, "values": [str]}]
_NODE_TERM = {"matchExpressions": _EXPRESSIONS, "matchFields": _EXPRESSIONS}
_ARGUMENTS = {
    "scoringStrategy": {
        "type": str,
        "resources": _RESOURCES,
        "requestedToCapacityRatio": {"shape": [{"utilization": int, "score": int}]},
    },
    "resources": _RESOURCES,
    "ignoredResources": [str],
    "ignoredResourceGroups": [str],
    "hardPodAffinityWeight": int,
    "ignorePreferredTermsOfExistingPods": bool,
    "defaultingType": str,
    "defaultConstraints": [{"maxSkew": int, "minDomains": int, "topologyKey": str, "whenUnsatisfiable": str}],
    "addedAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [_NODE_TERM]},
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": int, "preference": _NODE_TERM}],
    },
}
_POINTS = ("multiPoint", "preEnqueue", "filter", "postFilter", "score")
_OUTLINE = {
    "percentageOfNodesToScore": int,
    "extenders": [{}],
    "profiles": [
        {
            "schedulerName": str,
            "percentageOfNodesToScore": int,
            "plugins": dict.fromkeys(_POINTS, _PLUGIN_SET),
            "pluginConfig": [{"name": str, "args": _ARGUMENTS}],
        }
    ],
}
"""The types of the fields that are read. No API server checks this kind, so we do."""
_TYPE_NAMES = {dict: "a map", list: "a list", str: "text", int: "a whole number", bool: "true or false"}
_STRATEGIES = ("LeastAllocated", "MostAllocated", "RequestedToCapacityRatio")


class Profile(msgspec.Struct, frozen=True, dict=True):
    filters: tuple[str, ...] = tuple(_DEFAULT_PLUGINS)
    weights: Mapping[str, int] = msgspec.field(default_factory=_DEFAULT_PLUGINS.copy)
    post_filters: frozenset[str] = frozenset(_DEFAULT_PLUGINS)
    arguments: Mapping[str, Obj] = msgspec.field(default_factory=dict)
    percentage_to_score: int = 0
    doubts: tuple[Doubt, ...] = ()

    @cached_property
    def plugins(self) -> tuple[str, ...]:
        """Those that filter or score."""
        return tuple(dict.fromkeys([*self.filters, *(name for name, weight in self.weights.items() if weight)]))

    def argument(self, plugin: str, *path: str) -> Any:
        return dig(self.arguments[plugin], *path) if plugin in self.arguments else None


DEFAULT_PROFILE = Profile()
_WITHOUT_PREEMPTION = Profile(post_filters=frozenset())
CONFIGURATIONS: Table[str, Mapping[str, Profile]] = Table("the profiles of each scheduler")


def configure(store: Store, document: Document) -> None:
    """A configuration without `metadata.name` is the cluster's own scheduler's; a named one runs beside it."""
    _check_types(document, document.obj, _OUTLINE, ())
    listed: list[Obj] = document.obj.get("profiles") or [{}]
    modelled = [each.plugin for each in store.settings.addons.parts(GangScheduler)]
    profiles = {
        written.get("schedulerName") or DEFAULT_SCHEDULER: _read(document, written, ("profiles", index), modelled)
        for index, written in enumerate(listed)
    }
    store.set(CONFIGURATIONS, str(dig(document.obj, "metadata", "name") or ""), profiles)


def profile_for(store: Store, spec: Obj) -> Profile | None:
    """The profile that serves a pod, or None if its scheduler does not run. An unknown one is taken as the default."""
    name = spec.get("schedulerName") or DEFAULT_SCHEDULER
    configurations = store.read(CONFIGURATIONS)
    for profiles in configurations.values():
        if name in profiles:
            return profiles[name]
    for other in store.settings.addons.parts(GangScheduler):
        if name == other.name:
            return DEFAULT_PROFILE if other.preempts else _WITHOUT_PREEMPTION
    if store.settings.knowledge.complete:
        return DEFAULT_PROFILE if name == DEFAULT_SCHEDULER and "" not in configurations else None
    if name == DEFAULT_SCHEDULER:
        return DEFAULT_PROFILE
    return Profile(
        doubts=(Doubt("unknown-scheduler", f'the scheduler "{name}" places it, by rules that were not given'),)
    )


def _read(document: Document, written: Obj, path: FieldPath, modelled: list[str]) -> Profile:
    plugins = written.get("plugins") or {}
    everywhere = _kept(_DEFAULT_PLUGINS, plugins.get("multiPoint")) | _enabled(plugins.get("multiPoint"))

    def at(point: str) -> dict[str, int]:
        own = _enabled(plugins.get(point))
        return own | _kept(everywhere, plugins.get(point)) | own

    arguments = {each.get("name"): each.get("args") or {} for each in written.get("pluginConfig") or ()}
    strategy = dig(arguments, "NodeResourcesFit", "scoringStrategy", "type") or _STRATEGIES[0]
    if strategy not in _STRATEGIES:
        place = document.locate((*path, "pluginConfig"))
        raise InputError(f"the scoring strategy must be one of {', '.join(_STRATEGIES)}", place.file, place.line)
    named = {name for point in _POINTS for name in at(point)}
    outside = [f"the plugin {name}" for name in sorted(named - {*_DEFAULT_PLUGINS, *modelled})]
    outside += ["an extender"] * bool(document.obj.get("extenders"))
    return Profile(
        filters=tuple(at("filter")),
        weights=at("score"),
        post_filters=frozenset(at("postFilter")),
        arguments=arguments,
        percentage_to_score=written.get("percentageOfNodesToScore")
        or document.obj.get("percentageOfNodesToScore")
        or 0,
        doubts=tuple(
            Doubt("unknown-scheduler", f"its scheduler uses {what}, which is not modelled") for what in outside
        ),
    )


def _enabled(plugin_set: Obj | None) -> dict[str, int]:
    return {each.get("name") or "": each.get("weight") or 1 for each in dig(plugin_set, "enabled") or ()}


def _kept(plugins: Mapping[str, int], plugin_set: Obj | None) -> dict[str, int]:
    disabled = {each.get("name") for each in dig(plugin_set, "disabled") or ()}
    return {name: weight for name, weight in plugins.items() if not disabled & {name, "*"}}


def _check_types(document: Document, value: Any, outline: Any, path: FieldPath) -> None:
    if isinstance(outline, list) and isinstance(value, list):
        for index, item in enumerate(value):
            _check_types(document, item, outline[0], (*path, index))
    elif isinstance(outline, dict) and isinstance(value, dict):
        for name, inner in outline.items():
            if value.get(name) is not None:
                _check_types(document, value[name], inner, (*path, name))
    elif type(value) is not outline or (isinstance(value, int) and not 0 <= value < 2**31):
        place, wanted = document.locate(path), _TYPE_NAMES[outline if isinstance(outline, type) else type(outline)]
        raise InputError(f"{format_path(path)} of a {KIND} must be {wanted}", place.file, place.line)
