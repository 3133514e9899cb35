"""The transformations by which FRED-MD and FRED-QD make their series stationary."""

import numpy as np
import pandas as pd

from robust_svar._base.text import listing
from robust_svar.errors import InputError, note, require
from robust_svar.series import as_panel, show_time

# code: what is taken of the series, and how many times it is then differenced
CODES = {
    "1": ("level", 0),
    "2": ("level", 1),
    "3": ("level", 2),
    "4": ("log", 0),
    "5": ("log", 1),
    "6": ("log", 2),
    "7": ("growth", 1),
}


def apply_transforms(frame: pd.DataFrame, codes: dict[str, str]) -> pd.DataFrame:
    """Transform each series by its code, and drop the first rows, which differencing leaves incomplete."""
    require(codes, "The file has no row of transform codes, which starts with 'Transform:' below the header.")
    panel = as_panel(frame)  # so that no difference spans a skipped month
    transformed, unknown, lost = {}, [], 0
    for name, series in panel.wrap(panel.values).items():
        code = codes.get(name, "").removesuffix(".0")
        if code not in CODES:
            unknown.append(f"{name!r} ({code or 'none'})")
        scale, differences = CODES.get(code, CODES["1"])
        undefined = series <= 0 if scale == "log" else (series.shift() == 0) & (scale == "growth")
        if undefined.any():
            raise InputError(f"Transform {code} of {name!r} is undefined at {show_time(undefined.idxmax())}.")
        if scale != "level":
            series = np.log(series) if scale == "log" else series / series.shift() - 1
        for _ in range(differences):
            series = series.diff()
        transformed[name], lost = series, max(lost, differences + (scale == "growth"))
    if unknown:
        note(f"Left {listing(unknown)} untransformed: a transform code must be from 1 to 7.")
    return pd.DataFrame(transformed).iloc[lost:]
