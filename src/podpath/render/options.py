"""What the user chose about the output. Each format is a module with `render(report, options) -> str`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Options:
    verbose: bool = False
    """Leave nothing out, and give the reason for each node."""
    strict: bool = False
    """Warnings and unknowns fail the check too."""
    color: bool = False
    width: int | None = None
    """The terminal's columns. Without it no line is wrapped, so a message can be searched for whole."""
    present: bool = False
    """The report is of a cluster as it is, not a forecast."""

    def limit(self, count: int) -> int | None:
        """How many items of a long list to show; None for all."""
        return None if self.verbose else count
