"""Everything that differs between the Kubernetes versions that podpath knows is a property of one object."""

import msgspec

from podpath.kube.feature_gates import GATES


class KubeVersion(msgspec.Struct, frozen=True, order=True):
    minor: int
    gates: tuple[tuple[str, bool], ...] = ()
    """The feature gates that were set, as against left at this release's default."""

    def has(self, gate: str) -> bool:
        """Whether a gate of `feature_gates.GATES` is on."""
        by_default = self.minor >= GATES[gate].on_since
        return dict(self.gates).get(gate, by_default) if self.gates else by_default

    def with_gates(self, gates: dict[str, bool]) -> "KubeVersion":
        return KubeVersion(self.minor, tuple(sorted((dict(self.gates) | gates).items())))

    def upgraded_to(self, minor: int) -> "KubeVersion":
        """Another release, with those of these gates that it lets one set."""
        kept = tuple(each for each in self.gates if GATES[each[0]].since <= minor < GATES[each[0]].locked_since)
        return KubeVersion(minor, kept)

    @property
    def names_untolerated_taint(self) -> bool:
        """Whether the scheduler's message gives the taint's key and value."""
        return self.minor < 34

    @property
    def has_dynamic_resources(self) -> bool:
        """Whether dynamic resource allocation is on by default. Its plugin adds a clause to scheduler messages."""
        return self.minor >= 34

    @property
    def preemption_skips_small_nodes(self) -> bool:
        """Whether preemption calls a node "not helpful" when the pod would not fit it even if it were empty."""
        return self.minor >= 34

    @property
    def counts_sidecar_ports(self) -> bool:
        """Whether the scheduler sees the host ports of sidecars."""
        return self.minor >= 34

    @property
    def single_pod_conflict(self) -> str:
        """The scheduler's words for a ReadWriteOncePod claim that another pod holds."""
        if self.minor < 34:
            return "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode"
        return (
            "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode "
            "already in-use by another pod"
        )

    @property
    def validates_stateful_set_pods(self) -> bool:
        """Whether a StatefulSet is refused for a fault in its pod's spec or claims, or only fails to create them."""
        return self.minor >= 34

    @property
    def new_cel_minor(self) -> int:
        """The release whose CEL libraries a new expression may use: the one before, which allows a rollback."""
        return self.minor - 1

    @property
    def drops_container_restart_policy(self) -> bool:
        """Whether a `restartPolicy` that makes no sidecar vanishes from a container, or is refused."""
        return self.minor >= 34 and not self.has("ContainerRestartRules")

    @property
    def merges_spread_label_keys(self) -> bool:
        """Whether the API server writes a spread constraint's `matchLabelKeys` into the pod's selector."""
        return self.minor >= 34

    @property
    def mirrors_app_armor_fields(self) -> bool:
        """Whether a container's AppArmor profile is also written into its pod's annotations."""
        return self.minor < 34

    @property
    def prints_go_syntax(self) -> bool:
        """Whether a validation error shows a value in Go's syntax, or as JSON."""
        return self.minor < 34

    @property
    def counts_labels_in_bytes(self) -> bool:
        """Whether errors about labels have their newer wording."""
        return self.minor >= 35

    @property
    def shows_value_of_failed_rule(self) -> bool:
        """Whether a custom resource's failed rule is reported with the value, or with the name of its type."""
        return self.minor >= 35

    @property
    def checks_number_formats(self) -> bool:
        """Whether a custom resource's number must fit its schema's `format`, such as `int32`."""
        return self.minor >= 36

    @property
    def counts_devices_as_extended_resources(self) -> bool:
        """Whether a quota on an extended resource also counts the claims for devices of the class that serves it."""
        return self.minor >= 35 and self.has("DRAExtendedResource")

    @property
    def scores_balance_gained(self) -> bool:
        """Whether the scheduler rates how much a pod improves a node's balance, or the balance that results."""
        return self.minor >= 36

    @property
    def checks_whole_device_pools(self) -> bool:
        """Whether the scheduler leaves out a pool of devices that is incomplete or invalid, and sorts the others."""
        return self.minor >= 35

    def __str__(self) -> str:
        return f"1.{self.minor}"


KNOWN_VERSIONS = tuple(KubeVersion(minor) for minor in range(33, 38))
DEFAULT_VERSION = KubeVersion(34)
