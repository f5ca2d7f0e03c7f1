"""Whose servers to try: the people that were named, and made-up names of the kinds that break things."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from podpath.errors import InputError
from podpath.sources.text.decoding import decode, os_error
from podpath.sources.text.files import read_parts

AWKWARD = (
    "student1",
    "data-team",
    "first.last",
    "lab_admin",
    "20261234",
    "student@example.org",
    "student123@example.org",
    "visiting.research.fellow@physics.example.org",
    "étudiante.invitée@example.org",
    "introduction-to-statistics-autumn-evening-team-12",
)
"""A plain name, then one for each way in which KubeSpawner's label and its `{username}` come to differ."""
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SHARE = re.compile(r"(.+)=(?:([0-9]{1,3}(?:\.[0-9]{1,6})?)%|([0-9]{1,9}))")
_LISTS = (".yaml", ".yml", ".json")


class Person(Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of a users file."""

    name: str
    groups: tuple[str, ...] = ()
    admin: bool = False
    auth_state: dict[str, Any] | None = None
    profile: str = ""
    """The one that they take when the whole class logs in."""
    user_options: dict[str, Any] = {}


class User(Person, frozen=True):
    made_up: bool = False
    every_profile: bool = True


def users_from(names: Sequence[str], file: str | None, notices: list[str], mix: Sequence[str] = ()) -> list[User]:
    """Made-up users come last. They have the first person's groups and auth state, for hooks that need some."""
    people = [_checked(Person(name), "--user", None) for name in names]
    if file is not None:
        people += _read(file, notices)
    like = people[0] if people else Person("")
    given = {each.name: User(**msgspec.structs.asdict(each)) for each in people}
    extra = [User(name, like.groups, False, like.auth_state, "", like.user_options, made_up=True) for name in AWKWARD]
    return [*_mixed(list(given.values()), mix), *(each for each in extra if each.name not in given)]


def _mixed(users: list[User], mix: Sequence[str]) -> list[User]:
    """Deals profiles to those who have none, each spread evenly over the list. The rest keep their default."""
    if mix and not users:
        raise InputError("--mix needs the users: give --users FILE")
    free = [place for place, each in enumerate(users) if not each.profile]
    turns: list[tuple[float, str]] = []
    wanted = Fraction(0)
    for written in mix:
        if not (found := _SHARE.fullmatch(written)):
            raise InputError(f"--mix {written}: write PROFILE=COUNT or PROFILE=PERCENT%, such as large=25%")
        wanted += Fraction(found[2]) * len(free) / 100 if found[2] else int(found[3])
        if wanted > len(free):
            raise InputError(f"--mix {written}: that comes to more than the {len(free)} users who have no profile yet")
        count = round(wanted) - len(turns)
        turns += [((turn + 0.5) / count, found[1]) for turn in range(count)]
    rest = len(free) - len(turns)
    turns += [((turn + 0.5) / rest, "") for turn in range(rest)]
    dealt = {place: profile for place, (_, profile) in zip(free, sorted(turns), strict=True) if profile}
    return [structs.replace(each, profile=dealt.get(place, each.profile)) for place, each in enumerate(users)]


def _read(file: str, notices: list[str]) -> list[Person]:
    try:
        people = list(_entries(file, notices) if Path(file).suffix.lower() in _LISTS else _lines(file))
    except OSError as error:
        raise os_error(error, file) from None
    if not people:
        raise InputError("it names no users", file)
    return people


def _lines(file: str) -> Iterator[Person]:
    for number, line in enumerate(decode(Path(file).read_bytes(), file).content.splitlines(), 1):
        if (name := line.strip()) and not name.startswith("#"):
            if "," in name or "\t" in name:
                raise InputError("this looks like a table; give one username on each line", file, number)
            yield _checked(Person(name), file, number)


def _entries(file: str, notices: list[str]) -> Iterator[Person]:
    for part in read_parts(file, notices):
        if not isinstance(part.value, list):
            raise InputError("expected a list of usernames, or of maps with a name", file, part.locate(()).line)
        for index, entry in enumerate(part.value):
            line = part.locate((index,)).line
            try:
                person = msgspec.convert(entry if isinstance(entry, dict) else {"name": entry}, Person)
            except msgspec.ValidationError as error:
                optional = "groups, admin, auth_state, profile and user_options"
                expected = f"a user has a name (quote a number), and may have {optional}"
                raise InputError(f"{error}; {expected}", file, line) from None
            yield _checked(person, file, line)


def _checked(person: Person, file: str, line: int | None) -> Person:
    if not person.name or "/" in person.name or person.name != person.name.strip() or _CONTROL.search(person.name):
        rule = "it is empty, or has a slash, a control character or a space at an end"
        raise InputError(f"{person.name!r} is no JupyterHub username: {rule}", file, line)
    return person
