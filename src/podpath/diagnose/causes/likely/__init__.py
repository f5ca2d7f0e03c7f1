"""What will very likely keep a pod from starting, though the image, the node or the registry has the last word.

These are warnings. A rule belongs here only if it stays quiet on charts that are known to work.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from operator import attrgetter

from podpath.diagnose.cause import Cause
from podpath.diagnose.causes.likely import (
    account,
    arguments,
    commands,
    host,
    images,
    mounts,
    ports,
    pull_secrets,
    settings,
    setup_steps,
    storage,
)
from podpath.diagnose.causes.on_node import OnNode
from podpath.diagnose.context import DiagnosisContext, Subject
from podpath.engine.kubelet.probes import PROBES
from podpath.engine.kubelet.start import machine_of
from podpath.engine.loop.simulation import Run
from podpath.engine.operators.traced import role_of
from podpath.engine.workloads import workload_of
from podpath.kube import token_volume
from podpath.kube.objects import Key, Obj, dig
from podpath.kube.privacy import has_withheld_part

_Rules = dict[Callable[[OnNode], Iterable[Cause]], tuple[str, ...]]
"""A rule is tried on a pod that sets one of these fields, in its spec or in a container."""
_ALWAYS, _VOLUMES, _WORDS, _ENV = ("containers",), ("volumes",), ("command", "args"), ("env", "envFrom")
_COMMANDS = ("command", "lifecycle", *PROBES)
_FOR_ANY_POD: _Rules = {
    settings.unsafe_sysctls: ("securityContext",),
    settings.tiny_limits: ("resources",),
    settings.tiny_volumes: _VOLUMES,
    images.never_pulled: _ALWAYS,
    images.prefixed_twice: _ALWAYS,
    host.docker_socket: _VOLUMES,
    settings.binary_variables: _ENV,
    images.other_platforms: _ALWAYS,
    storage.shared_block_volumes: _VOLUMES,
    pull_secrets.unusable: ("imagePullSecrets",),
}
_FOR_WHOLE_PODS: _Rules = {
    ports.probed_and_undeclared: PROBES,
    ports.probed_on_loopback: PROBES,
    ports.probed_without_tls: PROBES,
    ports.shared: ("ports",),
    arguments.unsplit: _WORDS,
    arguments.absent_files: _WORDS,
    arguments.awaited_services: ("initContainers",),
    setup_steps.forbidden: ("initContainers",),
    account.without_token: _ALWAYS,
    settings.heap_over_limit: _WORDS + _ENV,
    commands.misshapen: _COMMANDS,
    commands.unrunnable_scripts: _COMMANDS,
    commands.wrong_lifetime: _ALWAYS,
    mounts.sub_path_is_no_key: _VOLUMES,
    mounts.folder_for_file: _VOLUMES,
    mounts.hidden_programs: _VOLUMES,
    mounts.over_token: _VOLUMES,
    mounts.unreadable: _VOLUMES,
    mounts.empty_sub_path: _VOLUMES,
    host.read_only_devices: _VOLUMES,
    host.low_ports: ("hostNetwork",),
    settings.variables_out_of_order: ("env",),
    images.root_by_default: ("securityContext",),
}
"""Not for the outline of an operator's pod, which lacks its commands, ports and most of its mounts."""


def find(context: DiagnosisContext) -> Iterator[Cause]:
    """Only for the workloads of the input: what runs in the cluster already has shown that it can."""
    pods = [(OnNode(each), _fields_of(each.pod.shape.spec)) for each in _subjects(context) if _has_linux_runtime(each)]
    whole = [(pod, fields) for pod, fields in pods if not pod.subject.pod.shape.is_outline]
    found = [*_tried(_FOR_ANY_POD, pods), *_tried(_FOR_WHOLE_PODS, whole)]
    found += pull_secrets.left_out(context, [pod for pod, _ in whole])
    return (cause for cause in found if not _rests_on_hidden_value(cause))


def _tried(rules: _Rules, pods: list[tuple[OnNode, frozenset[str]]]) -> Iterator[Cause]:
    chosen = cache(lambda fields: [rule for rule, wanted in rules.items() if not fields.isdisjoint(wanted)])
    return (cause for pod, fields in pods for rule in chosen(fields) for cause in rule(pod))


def _fields_of(spec: Obj) -> frozenset[str]:
    """Less what admission gives to every pod: an empty security context, and the token's volume."""
    own = set(spec)
    if not spec.get("securityContext"):
        own.discard("securityContext")
    if all(map(token_volume.is_as_added, spec.get("volumes") or ())):
        own.discard("volumes")
    return frozenset(own.union(*spec["containers"], *(spec.get("initContainers") or ())))


def _rests_on_hidden_value(cause: Cause) -> bool:
    values = (dig(mark.document.obj, *mark.path) for mark in cause.marks)
    return any(isinstance(each, str) and has_withheld_part(each) for each in values)


def _subjects(context: DiagnosisContext) -> Iterator[Subject]:
    """The newest pod of each workload and role. A hook that was cleared away is seen as it was when it ran."""
    seen: set[Key] = set()
    run = context.run
    for workload in context.applied:
        pods = sorted(context.pods_by_workload.get(workload, ()), key=attrgetter("created"))
        made = [pod for pod in pods if pod.given_status is None]
        newest = {role_of(pod): pod for pod in (made[-1:] if len({pod.shape for pod in made}) == 1 else made)}
        yield from (Subject(context, workload, (pod,)) for pod in newest.values())
        seen.add(workload)
    for index in (index for index, step in enumerate(run.steps[:-1]) if step.run_to_completion):
        then = DiagnosisContext(Run(run.steps[: index + 1], run.states[: index + 2]))
        for pod in (pod for pod in then.store.pods.values() if pod.finished and pod.given_status is None):
            if (workload := workload_of(then.store, pod)) not in seen:
                seen.add(workload)
                yield Subject(then, workload, (pod,))


def _has_linux_runtime(subject: Subject) -> bool:
    machine = machine_of(subject.store, subject.pod)
    return machine.os == "linux" and not machine.is_virtual
