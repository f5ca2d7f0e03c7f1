"""The features that random scenarios mix. To cover a new one, subclass `Feature` and list it here."""

from podpath.lab.differential.features import (
    admission,
    devices,
    neighbours,
    node_choice,
    priority,
    requests,
    storage,
    workloads,
)
from podpath.lab.differential.world import Feature

FEATURES: tuple[type[Feature], ...] = (
    admission.SecondNamespace,
    workloads.Controllers,
    admission.Quotas,
    workloads.Rollouts,
    workloads.Churn,
    workloads.Gates,
    priority.Priorities,
    requests.ManyContainers,
    requests.ScarceResources,
    requests.OddRequests,
    requests.HostPorts,
    node_choice.NodeAffinity,
    node_choice.Taints,
    node_choice.NodeLifecycle,
    node_choice.Images,
    node_choice.Profiles,
    neighbours.PodAffinity,
    neighbours.Spread,
    storage.DynamicVolumes,
    storage.StaticVolumes,
    storage.InlineDisks,
    devices.Devices,
    admission.RuntimeClasses,
    admission.LimitRanges,
    admission.PodSecurity,
    admission.Configuration,
)
