"""Small pieces of the commands' options."""

import csv
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Save: TypeAlias = Annotated[Path | None, typer.Option(help="Save the fitted model.", metavar="FILE")]


def panel_option(panel: str, text: str, metavar: str | None = None, *flags: str) -> Any:
    """An option that `--help` lists under the heading `panel`."""
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def split_names(text: str | None) -> list[str]:
    """Names separated by commas. A name that holds a comma goes in double quotes."""
    lines = text.splitlines() if text else []
    return [name.strip() for row in csv.reader(lines, skipinitialspace=True) for name in row]


def number_or_text(text: str) -> Any:
    """For options that take either, such as `--lags 2` and `--lags auto`."""
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text
