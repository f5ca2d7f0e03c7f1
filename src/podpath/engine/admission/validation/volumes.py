"""A pod's volumes, and the sources that they share with persistent volumes."""

import re
from collections.abc import Callable, Sequence

from podpath.engine.admission.field_errors import Errors, Path, printed_as, unprinted
from podpath.engine.admission.validation.claims import check_claim_spec
from podpath.engine.admission.validation.metadata import (
    check_annotations,
    check_labels,
)
from podpath.engine.admission.validation.references import (
    VOLUME_FIELDS,
    check_descending,
    check_field_reference,
    check_no_backsteps,
    check_resource_reference,
)
from podpath.kube import names, token_volume
from podpath.kube.gotext import quote
from podpath.kube.objects import Obj, annotations_of, dig, labels_of
from podpath.kube.quantity import parse_quantity

# The order decides which of two sources is reported as the extra one.
_POD_SOURCES = [
    "emptyDir",
    "hostPath",
    "gitRepo",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "secret",
    "nfs",
    "iscsi",
    "glusterfs",
    "flocker",
    "persistentVolumeClaim",
    "rbd",
    "cinder",
    "cephfs",
    "quobyte",
    "downwardAPI",
    "fc",
    "flexVolume",
    "configMap",
    "azureFile",
    "vsphereVolume",
    "photonPersistentDisk",
    "portworxVolume",
    "azureDisk",
    "storageos",
    "projected",
    "scaleIO",
    "csi",
    "ephemeral",
    "image",
]
_MISNAMED = {"cephfs": "cephFS", "downwardAPI": "downwarAPI"}
_REQUIRED_FIELDS = {
    "awsElasticBlockStore": ("volumeID",),
    "azureDisk": ("diskName", "diskURI"),
    "azureFile": ("secretName", "shareName"),
    "cephfs": ("monitors",),
    "cinder": ("volumeID",),
    "flexVolume": ("driver",),
    "gcePersistentDisk": ("pdName",),
    "gitRepo": ("repository",),
    "glusterfs": ("endpoints", "path"),
    "iscsi": ("targetPortal", "iqn"),
    "nfs": ("server", "path"),
    "persistentVolumeClaim": ("claimName",),
    "photonPersistentDisk": ("pdID",),
    "portworxVolume": ("volumeID",),
    "rbd": ("monitors", "image"),
    "scaleIO": ("gateway", "system", "volumeName"),
    "secret": ("secretName",),
    "configMap": ("name",),
    "storageos": ("volumeName",),
    "vsphereVolume": ("volumePath",),
}
_HOST_PATH_TYPES = ("", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket")
_ISCSI_NAMES = {
    "iqn": r"iqn\.\d{4}-\d{2}\.([A-Za-z0-9.-]+)(:[^,;*&$|\s]+)$",
    "eui": r"^eui.[A-Za-z0-9]{16}$",
    "naa": r"^naa.[A-Za-z0-9]{32}$",
}


def check_volumes(errors: Errors, path: Path, spec: Obj, pod_name: str) -> dict[str, Obj]:
    """Returns the valid volumes by name. `pod_name` is empty for a template."""
    volumes = spec.get("volumes", ())
    generated = {f"{pod_name}-{volume['name']}" for volume in volumes if pod_name and "ephemeral" in volume}
    valid: dict[str, Obj] = {}
    for index, volume in enumerate(volumes):
        here, name, before = (*path, "volumes", index), volume["name"], len(errors)
        if (pod_name or errors.version.minor >= 37) and volume.keys() == {"name", "image"}:
            errors.all_written((*here, "image"), volume["image"], "reference")
        if not token_volume.is_as_added(volume):
            check_one_source(errors, here, volume, _POD_SOURCES)
        if "ephemeral" in volume and pod_name and name:
            claim = f"{pod_name}-{name}"
            problems = [f"PVC name {quote(claim)}: {problem}" for problem in names.dns_subdomain(claim)]
            errors.invalid_each((*here, "name"), name, problems)
        errors.name((*here, "name"), name, names.dns_label)
        if name in valid:
            errors.duplicate((*here, "name"), name)
        if len(errors) == before:
            valid[name] = volume
        if (claim := dig(volume, "persistentVolumeClaim", "claimName")) in generated:
            detail = "must not reference a PVC that gets created for an ephemeral volume"
            errors.invalid((*here, "persistentVolumeClaim", "claimName"), claim, detail)
    return valid


def check_one_source(errors: Errors, path: Path, holder: Obj, order: Sequence[str]) -> None:
    kinds = [kind for kind in order if kind in holder]
    if not kinds:
        errors.required(path, "must specify a volume type")
        return
    first, *extra = kinds
    here = (*path, printed_as("persistentDisk", first) if first == "gcePersistentDisk" else first)
    errors.all_written(here, holder[first], *_REQUIRED_FIELDS.get(first, ()))
    if rule := _RULES.get(first):
        rule(errors, here, holder[first])
    for kind in extra:
        errors.forbidden(
            (*path, printed_as(_MISNAMED.get(kind, kind), kind)), "may not specify more than 1 volume type"
        )


def check_driver_name(errors: Errors, path: Path, driver: str) -> None:
    if not driver:
        errors.required(path)
    if len(driver) > 63:
        errors.too_long(path, 63)
    errors.invalid_each(path, driver, names.dns_subdomain(driver.lower()))


def _image(errors: Errors, path: Path, source: Obj) -> None:
    errors.one_of((*path, "pullPolicy"), source.get("pullPolicy"), ("Always", "IfNotPresent", "Never"))


def _empty_dir(errors: Errors, path: Path, source: Obj) -> None:
    if parse_quantity(source.get("sizeLimit", 0)).nanos < 0:
        errors.forbidden((*path, "sizeLimit"), "SizeLimit field must be a valid resource quantity")


def _folder(errors: Errors, path: Path, source: Obj) -> None:
    if not source["path"]:
        errors.required((*path, "path"))
        return
    check_no_backsteps(errors, (*path, "path"), source["path"])
    errors.one_of((*path, "type"), source.get("type"), _HOST_PATH_TYPES)


def _nfs(errors: Errors, path: Path, source: Obj) -> None:
    if not source["path"].startswith("/"):
        errors.invalid((*path, "path"), source["path"], "must be an absolute path")


def _partitioned(errors: Errors, path: Path, source: Obj) -> None:
    if partition := source.get("partition"):
        errors.invalid_each((*path, "partition"), partition, names.between(1, 255, partition))


def _check_iscsi_name(errors: Errors, path: Path, name: str) -> None:
    pattern = _ISCSI_NAMES.get(name[:3])
    if pattern is None:
        errors.invalid(path, name, "must be valid format starting with iqn, eui, or naa")
    elif not re.search(pattern, name):
        errors.invalid(path, name, "must be valid format")


def _iscsi(errors: Errors, path: Path, source: Obj) -> None:
    if source["iqn"]:
        _check_iscsi_name(errors, (*path, "iqn"), source["iqn"])
    errors.invalid_each((*path, "lun"), source["lun"], names.between(0, 255, source["lun"]))
    if (source.get("chapAuthDiscovery") or source.get("chapAuthSession")) and "secretRef" not in source:
        errors.required((*path, "secretRef"))
    if "initiatorName" in source:
        _check_iscsi_name(errors, (*path, printed_as("initiatorname", "initiatorName")), source["initiatorName"])


def _csi(errors: Errors, path: Path, source: Obj) -> None:
    check_driver_name(errors, (*path, "driver"), source["driver"])
    if "volumeHandle" not in source:  # inline; the source of a persistent volume always has the field
        if "nodePublishSecretRef" in source:
            name = source["nodePublishSecretRef"]["name"]
            if not name:
                errors.required((*path, "nodePublishSecretRef", "name"))
            else:
                errors.name((*path, unprinted("nodePublishSecretRef"), "name"), name, names.dns_subdomain)
        return
    errors.all_written(path, source, "volumeHandle")
    for field in ("controllerPublish", "controllerExpand", "nodePublish", "nodeExpand"):
        if (secret := source.get(f"{field}SecretRef")) is not None:
            errors.name((*path, f"{field}SecretRef", "name"), secret.get("name"), names.dns_subdomain)
            errors.name((*path, f"{field}SecretRef", "namespace"), secret.get("namespace"), names.dns_label)


def _ephemeral(errors: Errors, path: Path, source: Obj) -> None:
    here = (*path, "volumeClaimTemplate")
    if (template := source.get("volumeClaimTemplate")) is None:
        errors.required(here)
        return
    check_annotations(errors, (*here, "metadata", "annotations"), annotations_of(template))
    check_labels(errors, (*here, "metadata", "labels"), labels_of(template))
    for field in template["metadata"]:
        if field not in ("annotations", "labels"):
            errors.forbidden((*here, "metadata", field), "cannot be set")
    check_claim_spec(errors, (*here, "spec"), template["spec"])


def _check_mode(errors: Errors, path: Path, holder: Obj, field: str) -> None:
    if not 0 <= holder.get(field, 0) <= 0o777:
        detail = "must be a number between 0 and 0777 (octal), both inclusive"
        errors.invalid((*path, field), holder[field], detail, "file-mode-invalid")


def _check_file_name(errors: Errors, path: Path, file: str) -> None:
    check_descending(errors, path, file)
    if file.startswith("..") and not file.startswith("../"):
        errors.invalid(path, file, "must not start with '..'")


def _check_key_item(errors: Errors, path: Path, item: Obj) -> None:
    errors.all_written(path, item, "key", "path")
    _check_file_name(errors, (*path, "path"), item["path"])
    _check_mode(errors, path, item, "mode")


def _check_field_item(errors: Errors, path: Path, item: Obj) -> None:
    errors.all_written(path, item, "path")
    _check_file_name(errors, (*path, "path"), item["path"])
    if "fieldRef" in item:
        check_field_reference(errors, (*path, "fieldRef"), item["fieldRef"], VOLUME_FIELDS)
        if "resourceFieldRef" in item:
            errors.invalid(path, "resource", "fieldRef and resourceFieldRef can not be specified simultaneously")
    elif "resourceFieldRef" in item:
        check_resource_reference(errors, (*path, "resourceFieldRef"), item["resourceFieldRef"], in_volume=True)
    else:
        errors.required(path, "one of fieldRef and resourceFieldRef is required")
    _check_mode(errors, path, item, "mode")


def _keys_as_files(errors: Errors, path: Path, source: Obj) -> None:
    _check_mode(errors, path, source, "defaultMode")
    for index, item in enumerate(source.get("items", ())):
        _check_key_item(errors, (*path, "items", index), item)


def _downward_api(errors: Errors, path: Path, source: Obj) -> None:
    _check_mode(errors, path, source, "defaultMode")
    for index, item in enumerate(source.get("items", ())):
        _check_field_item(errors, (*path, unprinted("items", index)), item)


def _projected(errors: Errors, path: Path, volume: Obj) -> None:
    _check_mode(errors, path, volume, "defaultMode")
    files: set[str] = set()
    for index, source in enumerate(volume.get("sources", ())):
        here = (*path, "sources", index)
        for kind in filter(source.__contains__, ("secret", "configMap", "downwardAPI")):
            _check_projection(errors, path, index, kind, source[kind], files)
        if (token := source.get("serviceAccountToken")) is not None:
            seconds, at_seconds = token["expirationSeconds"], (*here, "serviceAccountToken", "expirationSeconds")
            if seconds < 600:
                errors.invalid(at_seconds, seconds, "may not specify a duration less than 10 minutes")
            if seconds > 2**32:
                errors.invalid(at_seconds, seconds, "may not specify a duration larger than 2^32 seconds")
            at_file = (*path, unprinted("sources", index, "serviceAccountToken"), "path")
            if not token["path"]:
                errors.required(at_file)
            _check_file_name(errors, at_file, token["path"])
        if len(source) > 1:
            errors.forbidden(here, "may not specify more than 1 volume type per source")


def _check_projection(errors: Errors, volume: Path, index: int, kind: str, source: Obj, files: set[str]) -> None:
    path = (*volume, "sources", index, kind)
    if kind != "downwardAPI":
        errors.all_written(path, source, "name")
    for position, item in enumerate(source.get("items", ())):
        if kind == "downwardAPI":
            _check_field_item(errors, (*path, unprinted("items", position)), item)
        else:
            _check_key_item(errors, (*path, "items", position), item)
        if item["path"] in files:
            here = (*volume, unprinted("sources", index, kind, "items", position, "path"))
            errors.invalid(here, source.get("name", item["path"]), "conflicting duplicate paths")
        elif item["path"]:
            files.add(item["path"])


_RULES: dict[str, Callable[[Errors, Path, Obj], None]] = {
    "awsElasticBlockStore": _partitioned,
    "configMap": _keys_as_files,
    "csi": _csi,
    "downwardAPI": _downward_api,
    "emptyDir": _empty_dir,
    "ephemeral": _ephemeral,
    "gcePersistentDisk": _partitioned,
    "hostPath": _folder,
    "image": _image,
    "iscsi": _iscsi,
    "local": _folder,
    "nfs": _nfs,
    "projected": _projected,
    "secret": _keys_as_files,
}
