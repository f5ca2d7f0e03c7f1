"""Renders a report by the name of its format, as `-o` does."""

import importlib

from podpath.cli.output import FORMATS
from podpath.render.options import Options


def rendered(output, report, **options):
    return importlib.import_module(f"podpath.render.{FORMATS[output]}").render(report, Options(**options))
