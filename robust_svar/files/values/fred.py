"""The row of codes by which FRED-MD and FRED-QD say how to make each series stationary."""

from collections.abc import Iterable

import pandas as pd

from robust_svar._base.text import listing
from robust_svar.errors import note, require
from robust_svar.series import as_panel
from robust_svar.series.transforms import FRED_CODES, Transform


def known_codes(codes: dict[str, str], series: Iterable[str] | None = None) -> dict[str, str]:
    """The valid codes of these series, or of all that have one."""
    require(codes, "The file has no row of transform codes, which starts with 'Transform:' below the header.")
    names = [name for name, code in codes.items() if code[:1].isdigit()] if series is None else series
    found = {name: codes.get(name, "").removesuffix(".0") for name in names}
    if unknown := [f"{name!r} ({code or 'none'})" for name, code in found.items() if code not in FRED_CODES]:
        note(f"Left {listing(unknown)} untransformed: a transform code must be from 1 to 7.")
    return {name: code for name, code in found.items() if code in FRED_CODES}


def apply_transforms(frame: pd.DataFrame, codes: dict[str, str]) -> pd.DataFrame:
    """Transform each series by its code, and drop the first rows, which differencing leaves incomplete."""
    panel = as_panel(frame)  # so that no difference spans a skipped month
    transform = Transform.of(known_codes(codes, panel.columns), panel.columns)
    if transform is None:
        return panel.wrap(panel.values)
    transform.check(panel, "the file")
    return panel.wrap(transform.apply(panel.values)).iloc[transform.lost :]
