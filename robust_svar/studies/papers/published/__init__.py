"""The figures that the two papers print, for tables to show alongside."""

from importlib.resources import files

import pandas as pd


def read_published(name: str) -> pd.DataFrame:
    """The file `name`.csv of this folder."""
    with files(__name__).joinpath(f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file)
