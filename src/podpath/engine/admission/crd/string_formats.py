"""The values of `format` that the API server checks in a custom resource. It ignores any other."""

import re
from collections.abc import Callable
from ipaddress import ip_address, ip_network

from podpath.cel import EvalError
from podpath.cel.library import formats, time
from podpath.cel.values import Duration
from podpath.kube import names

_LABEL = r"[^\W_](?:[\w-]{0,61}[^\W_])?"
_SECONDS = {"s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
_SECONDS |= {"w": 604800, "wk": 604800, "week": 604800, "second": 1, "minute": 60}


def parse_duration(text: str) -> Duration:
    """Go's notation, or a looser one such as `3 days`. Raises EvalError."""
    try:
        return time.parse_duration(text)
    except EvalError:
        amounts = re.findall(r"([0-9]{1,9})\s*([a-z]+)", text.lower())
        units = [(int(amount), _SECONDS.get(unit) or _SECONDS.get(unit.removesuffix("s"))) for amount, unit in amounts]
        if not any(seconds for _, seconds in units):
            raise
        return Duration(sum(amount * (seconds or 0) for amount, seconds in units) * time.SECOND)


def _parses(read: Callable[[str], object], mark: str = "") -> Callable[[str], bool]:
    def check(text: str) -> bool:
        try:
            read(text)
        except (ValueError, EvalError):
            return False
        return mark in text

    return check


def _obeys(rule: names.NameRule) -> Callable[[str], bool]:
    return lambda text: not rule(text)


def _is_hostname(text: str) -> bool:
    labels = text.split(".")
    top_level = len(labels) == 1 or (labels[-1].isalpha() and len(labels[-1]) > 1)
    return len(text) <= 255 and "_" not in text and top_level and all(re.fullmatch(_LABEL, each) for each in labels)


def _uuid(version: int, variant: str) -> Callable[[str], object]:
    pattern = f"(?i)[0-9a-f]{{8}}-?[0-9a-f]{{4}}-?{version}[0-9a-f]{{3}}-?{variant}[0-9a-f]{{3}}-?[0-9a-f]{{12}}"
    return re.compile(pattern).fullmatch


_CHECKS: dict[str, Callable[[str], object]] = {
    **{name: _obeys(formats.RULES[name]) for name in ("uri", "uuid", "byte", "date", "datetime")},
    "password": lambda text: True,
    "duration": _parses(parse_duration),
    "hostname": _is_hostname,
    "email": re.compile(r"[^@\s<]+@[^@\s>]+|[^<]*<[^@\s]+@[^@\s>]+>").fullmatch,
    "ipv4": lambda text: "." in text and not names.ip_address(text),
    "ipv6": _parses(ip_address, ":"),
    "cidr": _parses(lambda text: ip_network(text, strict=False), "/"),
    "mac": re.compile(r"(?i)([0-9a-f]{2}[:-]){5,19}[0-9a-f]{2}|([0-9a-f]{4}\.){2,9}[0-9a-f]{4}").fullmatch,
    "uuid3": _uuid(3, "[0-9a-f]"),
    "uuid4": _uuid(4, "[89ab]"),
    "uuid5": _uuid(5, "[89ab]"),
    "bsonobjectid": re.compile("[0-9a-fA-F]{24}").fullmatch,
    "hexcolor": re.compile("#?([0-9a-fA-F]{3}){1,2}").fullmatch,
    "k8sshortname": _obeys(names.dns_label),
    "k8slongname": _obeys(names.dns_subdomain),
}


def is_checked(name: str) -> bool:
    return name.replace("-", "") in _CHECKS


def conforms(name: str, text: str) -> bool:
    return not is_checked(name) or bool(_CHECKS[name.replace("-", "")](text))
