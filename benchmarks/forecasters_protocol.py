"""The usual long-horizon protocol: fixed borders, training units, stride 1, and every test window."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

FILES = {"ETTh1": "ETTh1.csv", "Exchange": "exchange_rate.csv", "Illness": "national_illness.csv"}


@dataclass(frozen=True)
class DataSet:
    """Standardised rows. Training ends at `validation_start`, and validation at `test_start`."""

    values: np.ndarray
    validation_start: int
    test_start: int

    @property
    def horizons(self) -> tuple[int, ...]:
        return (24, 36, 48, 60) if self.is_short else (96, 192, 336, 720)

    @property
    def is_short(self) -> bool:
        return self.test_start - self.validation_start < 720

    @property
    def inputs(self) -> tuple:
        """The arguments of `fit`: the training rows, no covariates, and the validation rows."""
        return (
            self.values[: self.validation_start],
            None,
            self.values[self.validation_start : self.test_start],
        )

    def test_windows(self, model) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and the targets. Inputs reach back before the border."""
        rows = self.values[self.test_start - model.lookback :]
        windows = sliding_window_view(rows, model.lookback + model.horizon, axis=0).transpose(0, 2, 1)
        return windows[:, : model.lookback], windows[:, model.lookback :]


def read_data_set(path: Path) -> DataSet:
    """A CSV file with a date column and then one column a series. Rows are taken as they stand."""
    values = pd.read_csv(path, index_col=0).to_numpy(float)
    if not path.name.startswith("ETT"):
        return split_rows(values)
    month = 720 * (4 if path.name.startswith("ETTm") else 1)
    return split_rows(values[: 20 * month], (12 * month, 16 * month))


def split_rows(values: np.ndarray, borders: tuple[int, int] | None = None) -> DataSet:
    """By default the first 70% of the rows train, and the last 20% test."""
    borders = borders or (int(0.7 * len(values)), len(values) - int(0.2 * len(values)))
    training = values[: borders[0]]
    return DataSet((values - training.mean(axis=0)) / training.std(axis=0), *borders)
