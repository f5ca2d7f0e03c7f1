"""Probes and lifecycle hooks."""

from podpath.engine.admission.field_errors import Errors, Path, unprinted
from podpath.engine.admission.pod_defaults import HOOKS, PROBES
from podpath.kube import names
from podpath.kube.objects import Obj, dig

_ACTIONS = ("exec", "httpGet", "tcpSocket", "grpc", "sleep")
_NUMBERS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")


def check_handlers(errors: Errors, path: Path, container: Obj, grace_period: int) -> None:
    for hook in HOOKS:
        if (handler := dig(container, "lifecycle", hook)) is not None:
            _check_handler(errors, (*path, "lifecycle", hook), handler, grace_period)
    for name in filter(container.__contains__, PROBES):
        probe, here = container[name], (*path, name)
        _check_handler(errors, here, probe, grace_period)
        for field in _NUMBERS:
            errors.not_negative((*here, field), probe.get(field))
        own_grace = probe.get("terminationGracePeriodSeconds")
        if own_grace is not None and own_grace <= 0:
            errors.invalid((*here, "terminationGracePeriodSeconds"), own_grace, "must be greater than 0")
        if name == "readinessProbe" and own_grace is not None:
            errors.invalid((*here, "terminationGracePeriodSeconds"), own_grace, "must not be set for readinessProbes")
        if name != "readinessProbe" and probe["successThreshold"] != 1:
            errors.invalid((*here, "successThreshold"), probe["successThreshold"], "must be 1")


def _check_handler(errors: Errors, path: Path, handler: Obj, grace_period: int) -> None:
    actions = [name for name in _ACTIONS if name in handler]
    if not actions:
        errors.required(path, "must specify a handler type")
        return
    _check_action(errors, (*path, actions[0]), actions[0], handler[actions[0]], grace_period)
    for extra in actions[1:]:
        errors.forbidden((*path, extra), "may not specify more than 1 handler type")


def _check_action(errors: Errors, path: Path, kind: str, action: Obj, grace_period: int) -> None:
    if kind == "exec":
        if "command" not in action:
            errors.required((*path, "command"))
    elif kind == "sleep":
        if not 0 <= action["seconds"] <= grace_period:
            detail = f"must be non-negative and less than terminationGracePeriodSeconds ({grace_period})"
            errors.invalid(path, action["seconds"], detail)
    else:
        port = action.get("port", 0)
        errors.invalid_each((*path, "port"), port, names.port_number_or_name(port))
        errors.one_of((*path, "scheme"), action.get("scheme"), ("HTTP", "HTTPS"))
        for index, header in enumerate(action.get("httpHeaders", ())):
            here = (*path, "httpHeaders", unprinted(index, "name"))
            errors.invalid_each(here, header["name"], names.header_name(header["name"]))
