"""A pod's containers and init containers: names, ports and mounts, and the order of every other check on them."""

from collections.abc import Mapping, Sequence
from functools import partial

from podpath.engine.admission.field_errors import Errors, FieldError, Part, Path, unprinted
from podpath.engine.admission.pod_defaults import PROBES
from podpath.engine.admission.validation.amounts import check_requirements
from podpath.engine.admission.validation.probes import check_handlers
from podpath.engine.admission.validation.references import check_descending, check_env
from podpath.engine.admission.validation.restart_rules import check_restarts
from podpath.engine.admission.validation.security import check_container_context
from podpath.kube import names, podspec
from podpath.kube.objects import Obj, dig

PROTOCOLS = ("SCTP", "TCP", "UDP")
Volumes = Mapping[str, Obj]


class NoSuchVolume(FieldError, frozen=True, kw_only=True):
    volumes: tuple[str, ...]
    """The names of the pod's valid volumes."""


def check_containers(errors: Errors, path: Path, spec: Obj, volumes: Volumes) -> None:
    """`volumes` holds the pod's valid volumes by name: a mount of an invalid one is reported too."""
    if "containers" not in spec:
        errors.required((*path, "containers"))
    seen: set[str] = set()
    for index, container in enumerate(spec.get("containers", ())):
        here = (*path, "containers", index)
        _check_common(errors, here, container, spec, volumes)
        errors.unique((*here, "name"), container["name"], seen)
        check_handlers(errors, here, container, spec["terminationGracePeriodSeconds"])
        check_restarts(errors, here, container, init=False)
    _check_host_ports(errors, {(*path, "containers", i): each for i, each in enumerate(spec.get("containers", ()))})
    for index, container in enumerate(spec.get("initContainers", ())):
        here = (*path, "initContainers", index)
        _check_common(errors, here, container, spec, volumes)
        check_restarts(errors, here, container, init=True)
        if container["name"] or "" in seen:
            errors.unique((*here, "name"), container["name"], seen)
        _check_host_ports(errors, {(*path, "initContainers", Part((index,), "[0]")): container})
        _check_init_only(errors, here, container, spec)


def _check_init_only(errors: Errors, path: Path, container: Obj, spec: Obj) -> None:
    if podspec.is_sidecar(container):
        check_handlers(errors, path, container, spec["terminationGracePeriodSeconds"])
        return
    for field in filter(container.__contains__, ("lifecycle", *PROBES)):
        errors.forbidden((*path, field), "may not be set for init containers without restartPolicy=Always")
    for index, policy in enumerate(container.get("resizePolicy", ()) if errors.version.minor >= 36 else ()):
        if policy["restartPolicy"] == "RestartContainer":
            detail = "must not be set to 'RestartContainer' for non-sidecar initContainers"
            errors.invalid((*path, "resizePolicy", index, "restartPolicy"), policy["restartPolicy"], detail)


def _check_common(errors: Errors, path: Path, container: Obj, spec: Obj, volumes: Volumes) -> None:
    errors.name((*path, "name"), container["name"], names.dns_label)
    if "image" not in container:
        errors.required((*path, "image"))
    policy = container["terminationMessagePolicy"]
    errors.one_of((*path, "terminationMessagePolicy"), policy, ("File", "FallbackToLogsOnError"))
    _check_ports(errors, (*path, "ports"), container.get("ports", ()))
    check_env(errors, path, container)
    _check_mounts(errors, (*path, "volumeMounts"), container, volumes)
    _check_devices(errors, (*path, "volumeDevices"), container, volumes)
    errors.one_of((*path, "imagePullPolicy"), container["imagePullPolicy"], ("Always", "IfNotPresent", "Never"))
    claims = [claim["name"] for claim in spec.get("resourceClaims", ()) if claim["name"]]
    check_requirements(errors, (*path, "resources"), container["resources"], claims)
    _check_resize_policy(errors, (*path, "resizePolicy"), container.get("resizePolicy", ()), spec)
    if "securityContext" in container:
        check_container_context(errors, (*path, "securityContext"), container["securityContext"], spec)


def _check_ports(errors: Errors, path: Path, ports: Sequence[Obj]) -> None:
    seen: set[str] = set()
    for index, port in enumerate(ports):
        here = (*path, index)
        if "name" in port and errors.name((*here, "name"), port["name"], names.port_name):
            errors.unique((*here, "name"), port["name"], seen)
        if not port["containerPort"]:
            errors.required((*here, "containerPort"))
        for field in filter(port.get, ("containerPort", "hostPort")):
            errors.invalid_each((*here, field), port[field], names.port_number(port[field]))
        errors.one_of((*here, "protocol"), port["protocol"], PROTOCOLS)


def _check_host_ports(errors: Errors, running_together: Mapping[Path, Obj]) -> None:
    seen: set[str] = set()
    for path, container in running_together.items():
        for index, port in enumerate(container.get("ports", ())):
            if "hostPort" in port:
                address = f"{port['protocol']}/{port.get('hostIP', '')}/{port['hostPort']}"
                errors.unique((*path, "ports", index, "hostPort"), address, seen)


def _check_mounts(errors: Errors, path: Path, container: Obj, volumes: Volumes) -> None:
    devices = {device["name"]: device["devicePath"] for device in container.get("volumeDevices", ())}
    folders = set()
    for index, mount in enumerate(container.get("volumeMounts", ())):
        here, name, folder = (*path, index), mount["name"], mount["mountPath"]
        if not name:
            errors.required((*here, "name"))
        if name not in volumes:
            errors.not_found(
                (*here, "name"), name, code="mount-without-volume", make=partial(NoSuchVolume, volumes=tuple(volumes))
            )
        if not folder:
            errors.required((*here, "mountPath"))
        if folder in folders:
            errors.invalid((*here, "mountPath"), folder, "must be unique")
        folders.add(folder)
        if name in devices:
            errors.invalid((*here, "name"), name, "must not already exist in volumeDevices")
        if folder in devices.values():
            errors.invalid((*here, "mountPath"), folder, "must not already exist as a path in volumeDevices")
        _check_mount_options(errors, path, index, mount, container)


def _check_mount_options(errors: Errors, mounts: Path, index: int, mount: Obj, container: Obj) -> None:
    path = (*mounts, unprinted(index))
    if "subPath" in mount:
        check_descending(errors, (*path, "subPath"), mount["subPath"])
    if "subPathExpr" in mount:
        if "subPath" in mount:
            detail = "subPathExpr and subPath are mutually exclusive"
            errors.invalid((*mounts, index, "subPathExpr"), mount["subPathExpr"], detail)
        check_descending(errors, (*path, "subPathExpr"), mount["subPathExpr"])
    propagation = mount.get("mountPropagation", "None")
    errors.one_of((*path, "mountPropagation"), propagation, ("Bidirectional", "HostToContainer", "None"))
    if propagation == "Bidirectional" and not dig(container, "securityContext", "privileged"):
        detail = "Bidirectional mount propagation is available only to privileged containers"
        errors.forbidden((*path, "mountPropagation"), detail)
    recursive, here = mount.get("recursiveReadOnly"), (*path, "recursiveReadOnly")
    errors.one_of(here, recursive, ("Disabled", "Enabled", "IfPossible"))
    if recursive in ("Enabled", "IfPossible"):
        if not mount.get("readOnly"):
            errors.forbidden(here, "may only be specified when readOnly is true")
        if propagation != "None":
            errors.forbidden(here, "may only be specified when mountPropagation is None or not specified")


def _check_devices(errors: Errors, path: Path, container: Obj, volumes: Volumes) -> None:
    devices = container.get("volumeDevices", ())
    mounts = {mount["name"]: mount["mountPath"] for mount in container.get("volumeMounts", ())} if devices else {}
    for index, device in enumerate(devices):
        name, file = device["name"], device["devicePath"]
        at_name, at_file = (*path, index, "name"), (*path, index, "devicePath")
        _check_device_field(errors, at_name, "name", devices[: index + 1])
        if name not in volumes:
            errors.not_found(
                at_name, name, code="mount-without-volume", make=partial(NoSuchVolume, volumes=tuple(volumes))
            )
        elif volumes[name].keys().isdisjoint(("persistentVolumeClaim", "ephemeral")):
            errors.invalid(
                at_name, name, "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode"
            )
        _check_device_field(errors, at_file, "devicePath", devices[: index + 1])
        if ".." in file.split("/"):
            errors.invalid(at_file, file, "can not contain backsteps ('..')")
        if name in mounts:
            errors.invalid(at_name, name, "must not already exist in volumeMounts")
        if file in mounts.values():
            errors.invalid(at_file, file, "must not already exist as a path in volumeMounts")


def _check_device_field(errors: Errors, path: Path, field: str, devices_so_far: Sequence[Obj]) -> None:
    *earlier, value = (device[field] for device in devices_so_far)
    if not value:
        errors.required(path)
    if value in earlier:
        errors.invalid(path, value, "must be unique")


def _check_resize_policy(errors: Errors, path: Path, policies: Sequence[Obj], spec: Obj) -> None:
    seen: set[str] = set()
    for index, policy in enumerate(policies):
        errors.unique((*path, index), policy["resourceName"], seen)
        for field, supported in (
            ("resourceName", ("cpu", "memory")),
            ("restartPolicy", ("NotRequired", "RestartContainer")),
        ):
            errors.choice((*path, unprinted(index, field)), policy[field], supported)
        if spec["restartPolicy"] == "Never" and policy["restartPolicy"] != "NotRequired":
            detail = f"must be 'NotRequired' when {'pod ' * (errors.version.minor >= 36)}`restartPolicy` is 'Never'"
            errors.invalid((*path, unprinted(index)), policy["restartPolicy"], detail)
