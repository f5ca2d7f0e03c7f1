"""Semantic versions, as semver.org 2.0.0 defines them."""

import re
from dataclasses import dataclass

from podpath.cel import types
from podpath.cel.cost import scan_first
from podpath.cel.errors import EvalError
from podpath.cel.functions import comparisons, overload, succeeds
from podpath.cel.values import MAX_UINT, Opaque
from podpath.kube.gotext import quote

_DIGITS = re.compile("[0-9]*")
_IDENTIFIER = re.compile("[0-9A-Za-z-]*")


@dataclass(frozen=True, order=True, slots=True)
class Semver(Opaque):
    """The fields are in order of precedence. Build metadata has none, and is not kept."""

    type_name = types.SEMVER.name
    major: int
    minor: int
    patch: int
    released: bool
    prerelease: tuple[tuple[bool, int, str], ...]


def parse_semver(text: str, normalize: bool = False) -> Semver:
    """Raises EvalError. `normalize` allows a leading `v`, leading zeros and missing numbers."""
    if normalize:
        text = _normalized(text)
    if not text:
        raise EvalError("Version string empty")
    if text.count(".") < 2:
        raise EvalError("No Major.Minor.Patch elements found")
    major, minor, rest = text.split(".", 2)
    rest, plus, build = rest.partition("+")
    patch, dash, prerelease = rest.partition("-")
    numbers = _number(major, "major"), _number(minor, "minor"), _number(patch, "patch")
    identifiers = tuple(map(_prerelease, prerelease.split("."))) if dash else ()
    for part in build.split(".") if plus else ():
        if not part:
            raise EvalError("Build meta data is empty")
        if not _IDENTIFIER.fullmatch(part):
            raise EvalError(f"Invalid character(s) found in build meta data {quote(part)}")
    return Semver(*numbers, not dash, identifiers)


def _normalized(text: str) -> str:
    parts = [re.sub(r"^0+(?=[0-9])", "", part) for part in text.removeprefix("v").split(".", 2)]
    if len(parts) < 3 and re.search("[+-]", parts[-1]):
        raise EvalError("short version cannot contain PreRelease/Build meta data")
    return ".".join([*parts, "0", "0"][:3])


def _number(text: str, name: str) -> int:
    if not _DIGITS.fullmatch(text):
        raise EvalError(f"Invalid character(s) found in {name} number {quote(text)}")
    if len(text) > 1 and text[0] == "0":
        raise EvalError(f"{name.capitalize()} number must not contain leading zeroes {quote(text)}")
    if not text or int(text[:25]) > MAX_UINT:
        raise EvalError(
            f"strconv.ParseUint: parsing {quote(text)}: {'value out of range' if text else 'invalid syntax'}"
        )
    return int(text)


def _prerelease(text: str) -> tuple[bool, int, str]:
    if not text:
        raise EvalError("Prerelease is empty")
    if not _IDENTIFIER.fullmatch(text):
        raise EvalError(f"Invalid character(s) found in prerelease {quote(text)}")
    if not text.isdigit():
        return True, 0, text
    if len(text) > 1 and text[0] == "0":
        raise EvalError(f"Numeric PreRelease version must not contain leading zeroes {quote(text)}")
    return False, _number(text, "prerelease"), ""


OVERLOADS = [
    overload("semver(string) -> Semver", parse_semver, scan_first, since=33),
    overload("semver(string, bool) -> Semver", parse_semver, scan_first, since=33),
    overload("isSemver(string) -> bool", succeeds(parse_semver), scan_first, since=33),
    overload("isSemver(string, bool) -> bool", succeeds(parse_semver), scan_first, since=33),
    *comparisons("Semver", lambda version: version, since=33),
    overload("Semver major() -> int", lambda version: version.major, since=33),
    overload("Semver minor() -> int", lambda version: version.minor, since=33),
    overload("Semver patch() -> int", lambda version: version.patch, since=33),
]
