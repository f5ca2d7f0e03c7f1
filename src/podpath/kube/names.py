"""The shapes that names, labels and ports must have. Each check returns Kubernetes' complaints, or nothing."""

import ipaddress
import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from podpath.kube.gotext import byte_length

Problems = tuple[str, ...]
NameRule = Callable[[str], Problems]

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]"
_ALPHANUMERIC_ENDS = "and must start and end with an alphanumeric character"
_remembered = lru_cache(maxsize=4096)


class _Format:
    def __init__(self, pattern: str, rule: str, *examples: str) -> None:
        self._written = pattern
        samples = " or ".join(f"'{example}', " for example in examples)
        self.complaint = f"{rule} (e.g. {samples}regex used for validation is '{pattern}')"

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._written)

    def check(self, text: str) -> Problems:
        return () if self._pattern.fullmatch(text) else (self.complaint,)


_DNS_LABEL = _Format(
    _LABEL,
    f"a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', {_ALPHANUMERIC_ENDS}",
    "my-name",
    "123-abc",
)
_SUBDOMAIN = _Format(
    rf"{_LABEL}(\.{_LABEL})*",
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', "
    + _ALPHANUMERIC_ENDS,
    "example.com",
)
_SEARCH_DOMAIN = _Format(
    r"_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?(\._?[a-z0-9]([-_a-z0-9]*[a-z0-9])?)*",
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', "
    + _ALPHANUMERIC_ENDS,
    "example.com",
)
_DNS_1035 = _Format(
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    "a DNS-1035 label must consist of lower case alphanumeric characters or '-', "
    "start with an alphabetic character, and end with an alphanumeric character",
    "my-name",
    "abc-123",
)
_QUALIFIED = _Format(
    _NAME,
    f"must consist of alphanumeric characters, '-', '_' or '.', {_ALPHANUMERIC_ENDS}",
    "MyName",
    "my.name",
    "123-abc",
)
_LABEL_VALUE = _Format(
    f"({_NAME})?",
    "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', "
    + _ALPHANUMERIC_ENDS,
    "MyValue",
    "my_value",
    "12345",
)
_CONFIG_KEY = _Format(
    "[-._a-zA-Z0-9]+",
    "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
    "key.name",
    "KEY_NAME",
    "key-name",
)
_HEADER = _Format(
    "[-A-Za-z0-9]+", "a valid HTTP header must consist of alphanumeric characters or '-'", "X-Header-Name"
)
_PERCENT = _Format("[0-9]+%", "a valid percent string must be a numeric string followed by an ending '%'", "1%", "93%")


def at_most(limit: int, text: str) -> Problems:
    return (f"must be no more than {limit} characters",) if byte_length(text) > limit else ()


def completed(prefix: str) -> str:
    """A stand-in for the names that start with a prefix, which unlike a name may end in a dash."""
    return f"{prefix[:-2]}a" if len(prefix) > 1 and prefix.endswith("-") else prefix


def between(low: int, high: int, number: int) -> Problems:
    return () if low <= number <= high else (f"must be between {low} and {high}, inclusive",)


@_remembered
def dns_label(text: str) -> Problems:
    problems = _DNS_LABEL.check(text)
    if problems and not _SUBDOMAIN.check(text):
        problems = ("must not contain dots",)
    return at_most(63, text) + problems


@_remembered
def dns_subdomain(text: str) -> Problems:
    return at_most(253, text) + _SUBDOMAIN.check(text)


def search_domain(text: str) -> Problems:
    return at_most(253, text) + _SEARCH_DOMAIN.check(text)


def dns_1035_label(text: str) -> Problems:
    return at_most(63, text) + _DNS_1035.check(text)


@_remembered
def qualified_name(text: str) -> Problems:
    prefix, slash, name = text.rpartition("/")
    if "/" in prefix:
        tail = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')"
        return (f"a qualified name {_QUALIFIED.complaint} {tail}",)
    of_prefix = () if not slash else dns_subdomain(prefix) if prefix else ("must be non-empty",)
    of_name = (at_most(63, name) if name else ("must be non-empty",)) + _QUALIFIED.check(name)
    return (*(f"prefix part {each}" for each in of_prefix), *(f"name part {each}" for each in of_name))


@_remembered
def label_value(text: str) -> Problems:
    return at_most(63, text) + _LABEL_VALUE.check(text)


def in_newer_words(complaint: str, *, of_label_value: bool) -> str:
    """A complaint about a label's key or value, as Kubernetes has worded it since 1.35."""
    length = "must be no more than" if of_label_value else "part must be no more than"
    complaint = re.sub(rf"({length} \d+) characters", r"\1 bytes", complaint)
    return complaint.replace("a qualified name must consist", "a valid label key must consist")


def config_key(text: str) -> Problems:
    problems = at_most(253, text) + _CONFIG_KEY.check(text)
    if text in (".", ".."):
        return (*problems, f"must not be '{text}'")
    return (*problems, "must not start with '..'") if text.startswith("..") else problems


def env_name(text: str) -> Problems:
    if text.isascii() and text.isprintable() and "=" not in text:
        return ()
    return ("a valid environment variable name must consist only of printable ASCII characters other than '='",)


def path_segment(text: str) -> Problems:
    if text in (".", ".."):
        return (f"may not be '{text}'",)
    return ("may not contain '/'",) * ("/" in text) + ("may not contain '%'",) * ("%" in text)


def port_number(port: int) -> Problems:
    return between(1, 65535, port)


@_remembered
def port_name(text: str) -> Problems:
    broken = {
        "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)": not re.fullmatch("[-a-z0-9]+", text),
        "must contain at least one letter (a-z)": not re.search("[a-z]", text),
        "must not contain consecutive hyphens": "--" in text,
        "must not begin or end with a hyphen": text.startswith("-") or text.endswith("-"),
    }
    return at_most(15, text) + tuple(complaint for complaint, applies in broken.items() if applies)


def port_number_or_name(port: int | str) -> Problems:
    return port_name(port) if isinstance(port, str) else port_number(port)


def user_or_group_id(number: int) -> Problems:
    return between(0, 2**31 - 1, number)


def ip_address(text: str) -> Problems:
    try:  # the API server still takes leading zeros, and never a zone such as %eth0
        ipaddress.ip_address(re.sub(r"\b0+(?=\d)", "", text.replace("%", " ")))
    except ValueError:
        return ("must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)",)
    return ()


def ip_range(text: str) -> Problems:
    address, _, bits = text.partition("/")
    if ip_address(address) or not re.fullmatch("[0-9]{1,3}", bits) or int(bits) > (128 if ":" in address else 32):
        return ("must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)",)
    return ()


header_name = _HEADER.check
percent = _PERCENT.check
