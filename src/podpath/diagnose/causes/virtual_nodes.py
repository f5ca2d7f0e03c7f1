"""What a pod would lose on an interLink virtual node, which starts it by other rules than a kubelet's."""

import re
from collections.abc import Iterator

import msgspec

from podpath.diagnose.cause import Cause, Harm, Remedy, name
from podpath.diagnose.context import DiagnosisContext
from podpath.engine.kubelet.files import FILE_VOLUME_TYPES, mounted_volumes
from podpath.engine.kubelet.lookup import env_data
from podpath.engine.nodes.table import IDEAL
from podpath.engine.state.pod import Pod
from podpath.kube import virtual_node
from podpath.kube.objects import FieldPath, Key, Obj, annotations_of, dig

_OFFLOADED = {"name", "emptyDir", "hostPath", *FILE_VOLUME_TYPES}
_LAST_WITHOUT_OPTIONAL = (0, 6, 1)
_USE_PODPATH = Remedy("run the virtual node with `podpath node`", "a change of the site's set-up", Harm.CLUSTER)
_USE_HOST_PATH = Remedy(
    "keep the data on the batch system's own storage, and mount it as a hostPath",
    "the site must allow that path",
    Harm.MODERATE,
)


def find(context: DiagnosisContext) -> Iterator[Cause]:
    """Only for the workloads of the input: what runs there already is not this change's doing."""
    nodes = {key.name: node for key, node in context.store.all("Node").items() if _may_be_virtual(node)}
    for workload in context.applied if nodes else ():
        placed = {pod.node: pod for pod in context.pods_by_workload.get(workload, ()) if pod.node in nodes}
        for node_name, pod in placed.items():
            node = nodes[str(node_name)]
            tolerated = (each.get("key") for each in pod.shape.tolerations)
            if virtual_node.is_virtual(node) or virtual_node.TAINT["key"] in tolerated:
                yield from _Placement(context, workload, pod, node).losses()


def _may_be_virtual(node: Obj) -> bool:
    """A made-up node stands for a virtual one if the pod tolerates their taint by name."""
    return virtual_node.is_virtual(node) or IDEAL in annotations_of(node)


class _Placement(msgspec.Struct, frozen=True):
    context: DiagnosisContext
    workload: Key
    pod: Pod
    node: Obj

    @property
    def version(self) -> str:
        return str(dig(self.node, "status", "nodeInfo", "kubeletVersion") or "")

    @property
    def release(self) -> tuple[int, ...] | None:
        """interLink's, if the node gives it as its kubelet's version."""
        match = re.match(r"v?(0)\.(\d+)\.(\d+)", self.version)
        return tuple(map(int, match.groups())) if match else None

    def losses(self) -> Iterator[Cause]:
        for path, volume in mounted_volumes(self.pod.shape.spec):
            for kind in (kind for kind, source in volume.items() if kind not in _OFFLOADED and source is not None):
                yield self._storage(path, volume["name"], kind)
            if self.version.startswith(virtual_node.PODPATH_VERSION_PREFIX):
                continue
            for index, source in enumerate(dig(volume, "projected", "sources") or ()):
                place = (*path, "projected", "sources", index)
                if "secret" in source and self._may_exist(source["secret"].get("name", "")):
                    yield self._projected_secret((*place, "secret"), source["secret"].get("name", ""))
                yield from self._optional("ConfigMap", source.get("configMap"), (*place, "configMap", "name"))
            yield from self._optional("ConfigMap", volume.get("configMap"), (*path, "configMap", "name"))
            yield from self._optional("Secret", volume.get("secret"), (*path, "secret", "secretName"))

    def _may_exist(self, secret: str) -> bool:
        key = Key("Secret", self.pod.key.namespace, secret)
        return self.context.store.get(key) is not None or self.context.store.is_unknown(key)

    def _storage(self, path: FieldPath, volume: str, kind: str) -> Cause:
        what = "a claim" if kind in ("persistentVolumeClaim", "ephemeral") else f"of type {kind}"
        note = "interLink's Slurm plugin then drops all of that container's mounts; podpath's refuses the pod."
        label = "the cluster's storage does not reach a batch job"
        return self._cause(f"would lose its volume {volume}, {what}", path, label, note, _USE_HOST_PATH)

    def _projected_secret(self, path: FieldPath, secret: str) -> Cause:
        note = "interLink starts the pod without these files, and says nothing."
        plain = Remedy("mount the Secret as a volume of its own", "it needs a folder of its own", Harm.SLIGHT)
        loss = f"would lose the projected Secret {secret}"
        return self._cause(loss, path, "interLink skips this source", note, plain, _USE_PODPATH)

    def _optional(self, kind: str, source: Obj | None, path: FieldPath) -> Iterator[Cause]:
        if not source or not source.get("optional") or (self.release or ()) > _LAST_WITHOUT_OPTIONAL:
            return
        key = Key(kind, self.pod.key.namespace, source.get(str(path[-1])) or "")
        is_projected = "projected" in path
        found = self.context.store.get(key)
        listed = {item["key"] for item in source.get("items") or ()} if is_projected else set()
        keys = ", ".join(sorted(listed - env_data(kind, found or {}).keys()))
        if found is None:
            lack = "was not given" if self.context.store.is_unknown(key) else "does not exist"
            missing, cure = f"{kind} {key.name}", f"create {name(key)}" + (f" with {keys}" if keys else ", even empty")
        elif keys:
            lack, missing, cure = f"lacks {keys}", f"key {keys} of {kind} {key.name}", f"add {keys} to {name(key)}"
        else:
            return
        ending = "fail the pod at once" if is_projected else "wait five minutes, then fail the pod"
        note = f"A kubelet does without it. interLink 0.6.1 and earlier {ending}."
        loss = f"{'would' if self.release else 'may'} fail without the optional {missing}"
        yield self._cause(loss, path, f"{name(key)} {lack}", note, Remedy(cure, None, Harm.NONE), _USE_PODPATH)

    def _cause(self, loss: str, path: FieldPath, label: str, note: str, *remedies: Remedy) -> Cause:
        where = "a virtual node" if IDEAL in annotations_of(self.node) else f"the virtual node {self.pod.node}"
        return Cause(
            "virtual-node-loss",
            self.workload,
            f"On {where}, {name(self.workload)} {loss}",
            "kubelet",
            (self.context.template_of(self.pod).mark(path, label),),
            (note,),
            remedies,
            severity="warning",
            root=(self.workload, path),
        )
