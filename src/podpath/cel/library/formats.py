"""Named formats of text: `format.dns1123Label().validate(name)` gives the complaints, if there are any."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from podpath.cel.errors import EvalError
from podpath.cel.functions import Overload, overload
from podpath.cel.library.urls import parse_request_uri
from podpath.cel.values import NONE, Opaque, Optional
from podpath.kube import names

_UUID = re.compile("(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
_BASE64 = re.compile("(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{4})")
_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TIME = re.compile(r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](.[0-9]+)?(z|[+-][0-9]{2}:[0-9]{2})")


@dataclass(frozen=True, slots=True)
class Format(Opaque):
    type_name = "kubernetes.NamedFormat"
    name: str


def is_date(text: str) -> bool:
    try:
        return bool(_DATE.fullmatch(text) and date.fromisoformat(text))
    except ValueError:
        return False


def is_date_time(text: str) -> bool:
    day, _, time = text.lower().partition("t")
    return is_date(day) and bool(_TIME.fullmatch(time))


def _uri(text: str) -> names.Problems:
    try:
        parse_request_uri(text)
    except EvalError as error:
        return (str(error),)
    return ()


def _unless(test: Callable[[str], object], complaint: str) -> names.NameRule:
    return lambda text: () if test(text) else (complaint,)


def _prefix(rule: names.NameRule) -> names.NameRule:
    """A prefix may end in a dash, since more will follow."""
    return lambda text: rule(text[:-2] + "a" if len(text) > 1 and text.endswith("-") else text)


RULES: dict[str, names.NameRule] = {
    "dns1123Label": names.dns_label,
    "dns1123Subdomain": names.dns_subdomain,
    "dns1035Label": names.dns_1035_label,
    "qualifiedName": names.qualified_name,
    "dns1123LabelPrefix": _prefix(names.dns_label),
    "dns1123SubdomainPrefix": _prefix(names.dns_subdomain),
    "dns1035LabelPrefix": _prefix(names.dns_1035_label),
    "labelValue": names.label_value,
    "uri": _uri,
    "uuid": _unless(_UUID.fullmatch, "does not match the UUID format"),
    "byte": _unless(_BASE64.fullmatch, "invalid base64"),
    "date": _unless(is_date, "invalid date"),
    "datetime": _unless(is_date_time, "invalid datetime"),
}


def _constructor(name: str) -> Overload:
    return overload(f"format.{name}() -> {Format.type_name}", lambda: Format(name))


def _validate(named: Format, text: str) -> Optional:
    complaints = RULES[named.name](text)
    return Optional(list(complaints)) if complaints else NONE


OVERLOADS = [
    *map(_constructor, RULES),
    overload(
        f"format.named(string) -> optional({Format.type_name})",
        lambda name: Optional(Format(name)) if name in RULES else NONE,
    ),
    overload(
        f"{Format.type_name} validate(string) -> optional(list(string))", _validate, lambda _, text: len(text) + 1
    ),
]
