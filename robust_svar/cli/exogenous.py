"""The options that give a model its exogenous variables."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from robust_svar.cli.options import panel_option

_option = partial(panel_option, "Exogenous variables")


@dataclass(frozen=True)
class ExogOptions:
    """Columns of a file, and calendar terms."""

    exog: Annotated[str | None, _option("Columns of the file that are inputs, not series.", "A,B")] = None
    exog_file: Annotated[Path | None, _option("A second file of inputs, matched by time.", "FILE")] = None
    weekend: Annotated[bool, _option("A dummy for Saturday and Sunday.", None, "--weekend")] = False
    weekdays: Annotated[bool, _option("A dummy for each day of the week.", None, "--weekdays")] = False
    harmonics: Annotated[
        str | None, _option("Sines and cosines of these periods, in rows; 24:3 gives three pairs.", "P,Q")
    ] = None
