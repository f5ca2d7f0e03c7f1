"""What each finding code means. `podpath explain` prints these entries, and docs/findings.md is made from them."""

from pathlib import Path
from typing import NamedTuple

from podpath.engine.state.addons import Addons
from podpath.errors import InputError
from podpath.words import near_miss


class Entry(NamedTuple):
    code: str
    severity: str
    title: str
    text: str
    """Markdown."""


class Section(NamedTuple):
    title: str
    entries: tuple[Entry, ...]


def sections(addons: Addons) -> tuple[Section, ...]:
    """One for each file of `codes/`, in the order of their names, and one for each add-on that has codes."""
    import tomllib

    files = sorted((Path(__file__).parent / "codes").iterdir(), key=lambda each: each.name)
    files += [each.codes for each in addons.installed if each.codes]
    tables = [tomllib.loads(each.read_text(encoding="utf-8")) for each in files]
    return tuple(
        Section(table.pop("title"), tuple(Entry(code, **fields) for code, fields in table.items())) for table in tables
    )


def entry(addons: Addons, code: str) -> Entry:
    entries = {each.code: each for section in sections(addons) for each in section.entries}
    if code not in entries:
        meant = near_miss(code, entries, 0.6)
        hint = f"did you mean {meant}?" if meant else "`podpath explain` lists them"
        raise InputError(f"there is no finding code `{code}`; {hint}")
    return entries[code]


def as_markdown(addons: Addons) -> str:
    lines = [
        "# Finding codes",
        "",
        "A code never changes its meaning. `podpath explain CODE` prints its entry, and `podpath explain --markdown`",
        "writes this page. To accept a finding, see [Causes and fixes](fixes.md#accepting-a-finding).",
    ]
    for section in sections(addons):
        lines += ["", f"## {section.title}"]
        for each in section.entries:
            lines += ["", f"### {each.code}", "", f"**{each.title}** ({each.severity})", "", each.text.strip()]
    return "\n".join(lines) + "\n"
