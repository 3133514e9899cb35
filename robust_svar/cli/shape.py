"""The options that say how a file's series enter a VAR: transformed, or as several recordings."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from robust_svar.cli.options import panel_option, split_names
from robust_svar.errors import require

_option = partial(panel_option, "The series of a VAR")


@dataclass(frozen=True)
class ShapeOptions:
    transforms: Annotated[
        str | None, _option("log, diff, logdiff and so on, or by series: cpi=logdiff,gdp=log.", "TEXT")
    ] = None
    recording: Annotated[
        str | None, _option("The column that tells several recordings apart, such as trials.", "NAME")
    ] = None

    def transform(self, series: list[str], codes: dict[str, str]) -> Any:
        """The model's `transform`: the user's names, over any codes that the file gives."""
        found = {name: codes[name] for name in series if name in codes}
        parts = [part.rpartition("=") for part in split_names(self.transforms)]
        for_all = [kind for name, _, kind in parts if not name]
        require(
            len(for_all) <= 1, "--transforms takes one name for all series, and any others as series=name."
        )
        found |= dict.fromkeys(series, for_all[0]) if for_all else {}
        return found | {name.strip(): kind.strip() for name, _, kind in parts if name} or None
