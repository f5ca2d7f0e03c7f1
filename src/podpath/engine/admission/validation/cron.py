"""What a CronJob's `schedule` and `timeZone` may be. Each check returns Kubernetes' complaints, or nothing."""

import re
from typing import NamedTuple

from podpath.kube.gotext import quote
from podpath.kube.names import Problems

_DESCRIPTORS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_DURATION = re.compile(r"[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)")
_ZONE_PART = re.compile(r"[A-Za-z._0-9+-]{1,14}")


class _Unit(NamedTuple):
    low: int
    high: int
    words: tuple[str, ...] = ()


_UNITS = (
    _Unit(0, 59),
    _Unit(0, 23),
    _Unit(1, 31),
    _Unit(1, 12, ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")),
    _Unit(0, 6, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)


def schedule(text: str) -> Problems:
    if text.startswith(("TZ=", "CRON_TZ=")):
        text = text.partition(" ")[2].strip()
    if text.startswith("@every "):
        span = text.removeprefix("@every ")
        return (
            ()
            if _DURATION.fullmatch(span)
            else (f"failed to parse duration {text}: time: invalid duration {quote(span)}",)
        )
    if text.startswith("@"):
        return () if text in _DESCRIPTORS else (f"unrecognized descriptor: {text}",)
    fields = text.split()
    if len(fields) != len(_UNITS):
        return (f"expected exactly 5 fields, found {len(fields)}: [{' '.join(fields)}]",)
    try:
        for field, unit in zip(fields, _UNITS, strict=True):
            for expression in filter(None, field.split(",")):
                _read_range(expression, unit)
    except ValueError as error:
        return (str(error),)
    return ()


def time_zone(name: str) -> Problems:
    """Whether a well-formed name exists is judged by this machine's zone database, if it has one."""
    import zoneinfo

    if not name:
        return ("timeZone must be nil or non-empty string",)
    if any(part in (".", "..") or part.startswith("-") or not _ZONE_PART.fullmatch(part) for part in name.split("/")):
        return (f"unknown time zone {name}",)
    if name.lower() == "local":
        return ("timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones",)
    try:
        zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return (f"unknown time zone {name}",) if name != "UTC" and zoneinfo.available_timezones() else ()
    return ()


def _read_range(expression: str, unit: _Unit) -> None:
    span, *steps = expression.split("/")
    ends = span.split("-")
    first, last = unit.low, unit.high
    if ends[0] not in ("*", "?"):
        first = _number(ends[0], unit)
        if len(ends) > 2:
            raise ValueError(f"too many hyphens: {expression}")
        last = _number(ends[1], unit) if len(ends) == 2 else unit.high if steps else first
    if len(steps) > 1:
        raise ValueError(f"too many slashes: {expression}")
    step = _number(steps[0], _Unit(0, 0)) if steps else 1
    if first < unit.low:
        raise ValueError(f"beginning of range ({first}) below minimum ({unit.low}): {expression}")
    if last > unit.high:
        raise ValueError(f"end of range ({last}) above maximum ({unit.high}): {expression}")
    if first > last:
        raise ValueError(f"beginning of range ({first}) beyond end of range ({last}): {expression}")
    if step == 0:
        raise ValueError(f"step of range should be a positive number: {expression}")


def _number(text: str, unit: _Unit) -> int:
    if text.lower() in unit.words:
        return unit.low + unit.words.index(text.lower())
    if not re.fullmatch("[-+]?[0-9]{1,18}", text):
        raise ValueError(f"failed to parse int from {text}: strconv.Atoi: parsing {quote(text)}: invalid syntax")
    if int(text) < 0:
        raise ValueError(f"negative number ({int(text)}) not allowed: {text}")
    return int(text)
