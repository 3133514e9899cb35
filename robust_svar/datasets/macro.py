"""US quarterly macroeconomic series, 1959 to 2009.

The data is in the public domain. Skipper Seabold compiled it for statsmodels from FRED (Federal Reserve Bank
of St. Louis), and the unemployment rate from the US Bureau of Labor Statistics.
"""

from pathlib import Path

import numpy as np
import pandas as pd

MACRO_FILE = Path(__file__).with_name("macrodata.csv")


def load_macro(*, levels: bool = False) -> pd.DataFrame:
    """Six stationary series over the 202 quarters from 1959Q2 to 2009Q3.

    `gdp`, `consumption` and `investment` are real growth rates and `inflation` is that of consumer prices,
    all in per cent a year. `unemployment` and `tbill` are the quarter's change in those rates, in
    percentage points. With `levels`, the 12 series come as published instead.
    """
    table = pd.read_csv(MACRO_FILE)
    quarters = pd.PeriodIndex.from_fields(year=table.pop("year"), quarter=table.pop("quarter"), freq="Q")
    table = table.set_axis(quarters.rename("quarter"))
    if levels:
        return table
    names = {"realgdp": "gdp", "realcons": "consumption", "realinv": "investment", "cpi": "inflation"}
    growth = 400 * np.log(table[list(names)].rename(columns=names)).diff()
    return growth.assign(unemployment=table["unemp"].diff(), tbill=table["tbilrate"].diff()).iloc[1:]
