"""Renders a report by the name of its format, as `-o` does, and loads the schema of the JSON one."""

import importlib
import json
from pathlib import Path

from podpath.cli.output import FORMATS
from podpath.render.options import Options

DOCS = Path(__file__).parents[2] / "docs"


def closed_schema():
    """The published schema allows keys of later releases. Here none may be undocumented."""
    text = (DOCS / "report.schema.json").read_text()
    return json.loads(text, object_hook=lambda it: it | {"additionalProperties": False} if "properties" in it else it)


def rendered(output, report, **options):
    return importlib.import_module(f"podpath.render.{FORMATS[output]}").render(report, Options(**options))
