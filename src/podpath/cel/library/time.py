"""Durations and timestamps, both counted in nanoseconds."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from fractions import Fraction

from podpath.cel.errors import EvalError
from podpath.cel.functions import Overload, overload
from podpath.cel.library.conversions import unconvertible
from podpath.cel.library.operators import checked_int
from podpath.cel.values import MAX_INT, MIN_INT, Duration, Timestamp

SECOND = 10**9

_UNITS = {"ns": 1, "us": 1000, "\u00b5s": 1000, "\u03bcs": 1000, "ms": 10**6, "s": SECOND}
_UNITS |= {"m": 60 * SECOND, "h": 3600 * SECOND}
_AMOUNT = re.compile(rf"([0-9]{{1,40}}(?:\.[0-9]{{0,40}})?|\.[0-9]{{1,40}})({'|'.join(_UNITS)})")
_DURATION = re.compile(rf"[+-]?(?:0|(?:{_AMOUNT.pattern})+)")
_RFC_3339 = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)", re.ASCII)
_OFFSET = re.compile(r"([+-]?)([0-9]{1,2}):([0-9]{1,2})")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS = range(-62135596800, 253402300800)

_PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda moment: moment.year,
    "getMonth": lambda moment: moment.month - 1,
    "getDayOfYear": lambda moment: moment.timetuple().tm_yday - 1,
    "getDayOfMonth": lambda moment: moment.day - 1,
    "getDate": lambda moment: moment.day,
    "getDayOfWeek": lambda moment: moment.isoweekday() % 7,
    "getHours": lambda moment: moment.hour,
    "getMinutes": lambda moment: moment.minute,
    "getSeconds": lambda moment: moment.second,
    "getMilliseconds": lambda moment: moment.microsecond // 1000,
}


def parse_duration(text: str) -> Duration:
    """Reads Go's notation, such as `1h30m`."""
    if _DURATION.fullmatch(text):
        nanos = sum(int(Fraction(amount) * _UNITS[unit]) for amount, unit in _AMOUNT.findall(text))
        if MIN_INT <= (nanos := -nanos if text[0] == "-" else nanos) <= MAX_INT:
            return Duration(nanos)
    raise unconvertible("string", Duration.type_name)


def parse_timestamp(text: str) -> Timestamp:
    match = _RFC_3339.fullmatch(text)
    try:
        moment = datetime.fromisoformat(match[1] + match[3] if match else "")
    except ValueError:
        moment = None
    if not match or not moment:
        raise unconvertible("string", Timestamp.type_name)
    fraction = int((match[2] or "")[:9].ljust(9, "0"))
    offset = (moment.utcoffset() or timedelta()) // timedelta(seconds=1)
    return _timestamp((moment - _EPOCH) // timedelta(seconds=1) * SECOND + fraction, offset)


def duration_text(duration: Duration) -> str:
    return f"{Decimal(repr(duration.nanos / SECOND)).normalize():f}s"


def timestamp_text(timestamp: Timestamp) -> str:
    fraction = f".{timestamp.nanos % SECOND:09d}".rstrip("0").rstrip(".")
    written = _moment(timestamp, timezone(timedelta(seconds=timestamp.offset))).isoformat(timespec="seconds")
    return written[:-6] + fraction + (written[-6:] if timestamp.offset else "Z")


def _timestamp(nanos: int, offset: int = 0) -> Timestamp:
    if nanos // SECOND not in _SECONDS:
        raise EvalError("timestamp overflow")
    return Timestamp(nanos, offset)


def _moment(timestamp: Timestamp, zone: tzinfo) -> datetime:
    try:
        return (_EPOCH + timedelta(microseconds=timestamp.nanos // 1000)).astimezone(zone)
    except OverflowError:
        raise EvalError("timestamp overflow") from None


def _zone(name: str) -> tzinfo:
    if name in ("", "UTC"):
        return UTC
    from zoneinfo import ZoneInfo

    try:
        if offset := _OFFSET.fullmatch(name):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
            return timezone(-size if offset[1] == "-" else size)
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise EvalError(f"unknown time zone {name}") from None


def _part(read: Callable[[datetime], int]) -> Callable[..., int]:
    return lambda timestamp, zone="": read(_moment(timestamp, _zone(zone)))


def _whole(unit: int) -> Callable[[Duration], int]:
    return lambda duration: int(Fraction(duration.nanos, unit))


def _accessors() -> Iterator[Overload]:
    for name, read in _PARTS.items():
        yield overload(f"timestamp {name}() -> int", _part(read))
        yield overload(f"timestamp {name}(string) -> int", _part(read))
    for name, unit in (("getHours", "h"), ("getMinutes", "m"), ("getSeconds", "s"), ("getMilliseconds", "ms")):
        yield overload(f"duration {name}() -> int", _whole(_UNITS[unit]))


OVERLOADS = [
    *_accessors(),
    overload("duration(string) -> duration", parse_duration, deep=True),
    overload("timestamp(string) -> timestamp", parse_timestamp, deep=True),
    overload("timestamp(int) -> timestamp", lambda seconds: _timestamp(seconds * SECOND)),
    overload("int(timestamp) -> int", lambda timestamp: timestamp.nanos // SECOND),
    overload("int(duration) -> int", lambda duration: duration.nanos),
    overload("string(duration) -> string", duration_text),
    overload("string(timestamp) -> string", timestamp_text),
    overload("_+_(duration, duration) -> duration", lambda a, b: Duration(checked_int(a.nanos + b.nanos))),
    overload("_+_(timestamp, duration) -> timestamp", lambda a, b: _timestamp(a.nanos + b.nanos, a.offset)),
    overload("_+_(duration, timestamp) -> timestamp", lambda a, b: _timestamp(a.nanos + b.nanos, b.offset)),
    overload("_-_(duration, duration) -> duration", lambda a, b: Duration(checked_int(a.nanos - b.nanos))),
    overload("_-_(timestamp, timestamp) -> duration", lambda a, b: Duration(checked_int(a.nanos - b.nanos))),
    overload("_-_(timestamp, duration) -> timestamp", lambda a, b: _timestamp(a.nanos - b.nanos, a.offset)),
]
