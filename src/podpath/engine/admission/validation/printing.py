"""Values as validation errors show them. The server prints its own structs, whose fields are not in manifest order."""

import json
from collections.abc import Mapping
from typing import Any

from podpath.kube.objects import Obj, labels_of
from podpath.kube.privacy import withheld

# The server's internal structs have no JSON names: each field prints capitalised, and an unset one as its zero.
_INTERNAL: dict[str, dict[str, Any]] = {
    "securityContext": dict.fromkeys(
        [
            "Capabilities",
            "Privileged",
            "SELinuxOptions",
            "WindowsOptions",
            "RunAsUser",
            "RunAsGroup",
            "RunAsNonRoot",
            "ReadOnlyRootFilesystem",
            "AllowPrivilegeEscalation",
            "ProcMount",
            "SeccompProfile",
            "AppArmorProfile",
        ]
    ),
    "capabilities": {"Add": None, "Drop": None},
    "seLinuxOptions": {"User": "", "Role": "", "Type": "", "Level": ""},
    "windowsOptions": dict.fromkeys(("GMSACredentialSpecName", "GMSACredentialSpec", "RunAsUserName", "HostProcess")),
    "seccompProfile": {"Type": "", "LocalhostProfile": None},
    "appArmorProfile": {"Type": "", "LocalhostProfile": None},
    "rollingUpdate": {"Partition": 0, "MaxUnavailable": None},
    "updateStrategy": {"Type": "", "RollingUpdate": None},
    "disruptionBudget": dict.fromkeys(("MinAvailable", "Selector", "MaxUnavailable", "UnhealthyPodEvictionPolicy")),
    "nodeAffinity": {"Required": None},
    "required": {"NodeSelectorTerms": None},
    "nodeSelectorTerms": {"MatchExpressions": None, "MatchFields": None},
    "matchExpressions": {"Key": "", "Operator": "", "Values": None},
    "matchFields": {"Key": "", "Operator": "", "Values": None},
    "scopeExpression": {"ScopeName": "", "Operator": "", "Values": None},
    "resourceClaims": {"Name": "", "ResourceClaimName": None, "ResourceClaimTemplateName": None},
    "roleRef": {"APIGroup": "", "Kind": "", "Name": ""},
    "taint": {"Key": "", "Value": "", "Effect": "", "TimeAdded": None},
    "servicePort": {"Name": "", "Protocol": "", "AppProtocol": None, "Port": 0, "TargetPort": 0, "NodePort": 0},
    "successPolicy": {"SucceededIndexes": None, "SucceededCount": None},
    "podFailurePolicy": {"Action": "", "OnExitCodes": None, "OnPodConditions": None},
    "onExitCodes": {"ContainerName": None, "Operator": "", "Values": None},
    "onPodConditions": {"Type": "", "Status": ""},
    "toleration": {"Key": "", "Operator": "", "Value": "", "Effect": "", "TolerationSeconds": None},
}


def internal(struct: str, value: Any) -> Any:
    """`struct` is the name of the field that holds the value."""
    if isinstance(value, list):
        return [internal(struct, item) for item in value]
    if struct == "selector":
        return selector(value)
    if not isinstance(value, dict) or struct not in _INTERNAL:
        return value
    written = {name.lower(): internal(name, item) for name, item in value.items()}
    return {name: written.get(name.lower(), zero) for name, zero in _INTERNAL[struct].items()}


def labels(written: Mapping[str, str] | None) -> Obj | None:
    return dict(sorted(written.items())) if written else None


def selector(written: Obj | None) -> Obj | None:
    if written is None:
        return None
    expressions = [labels(each) for each in written.get("matchExpressions", ())]
    fields = {"matchLabels": labels(written.get("matchLabels")), "matchExpressions": expressions}
    return {name: value for name, value in fields.items() if value}


def scope_selector(written: Obj) -> Obj:
    return {"MatchExpressions": internal("scopeExpression", written["matchExpressions"])}


def job_field(field: str, written: Any) -> Any:
    """A Job's two policies are each a list of rules."""
    return {"Rules": internal(field, written.get("rules"))} if isinstance(written, dict) else written


def strategy(written: Obj) -> Obj:
    """That of a Deployment or a DaemonSet."""
    rolling = written.get("rollingUpdate")
    bounds = (
        None if rolling is None else {f"M{name[1:]}": rolling.get(name, 0) for name in ("maxUnavailable", "maxSurge")}
    )
    return {"Type": written["type"], "RollingUpdate": bounds}


def template(written: Obj) -> Obj:
    """The server goes on to print every field of its pod struct, set or not; the spec as written says more."""
    return {"labels": labels(labels_of(written)), "Spec": withheld(written["spec"])}


def difference(old: Obj, new: Obj) -> str:
    """A unified diff, as the server appends to some errors, but with the field names of the manifest."""
    import difflib

    shown = withheld(old), withheld(new, old)
    before, after = (json.dumps(each, indent=1, sort_keys=True, ensure_ascii=False).splitlines() for each in shown)
    return "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:])
