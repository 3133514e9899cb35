"""What recording errors cost NLinear, with and without its defences.

Run as `python -m benchmarks.forecasters_outliers --data DIR [FILE]`. In the training rows, the validation
rows and the test inputs, 2% of the cells move by 8 deviations. Forecasts are scored against the true values.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.forecasters_protocol import FILES, DataSet, read_data_set
from robust_svar import NLinear
from robust_svar.problems import Huber
from robust_svar.studies import CellOutliers, Scenario, Study

SETTINGS = {"plain": {}, "Huber": {"loss": Huber()}, "clean": {"clean": True}}


class Draw(NamedTuple):
    recorded: DataSet
    true: DataSet

    @property
    def inputs(self) -> tuple:
        return self.recorded.inputs


@dataclass(frozen=True)
class Spoiled(Scenario):
    data: DataSet
    horizon: int
    rate: float

    @property
    def is_random(self) -> bool:
        return self.rate > 0

    def draw(self, rng: np.random.Generator) -> Draw:
        values = self.data.values
        recorded = CellOutliers(8, self.rate).record(values, np.ones(values.shape[1]), rng)
        return Draw(replace(self.data, values=recorded), self.data)


def mse(model: NLinear, draw: Draw) -> float:
    forecasts = model.predict(draw.recorded.test_windows(model)[0])
    return float(np.mean((forecasts - draw.true.test_windows(model)[1]) ** 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the file")
    parser.add_argument("file", nargs="?", default=FILES["ETTh1"])
    parser.add_argument("--replications", type=int, default=3)
    options = parser.parse_args()
    data = read_data_set(options.data / options.file)
    for horizon in data.horizons:
        lookback = 104 if data.is_short else 336
        models = {name: NLinear(lookback, horizon, **setting) for name, setting in SETTINGS.items()}
        scenarios = [Spoiled(data, horizon, rate) for rate in (0.0, 0.02)]
        study = Study(scenarios, models, {"mse": mse}, replications=options.replications)
        table = study.run().summary().pivot(index="estimator", columns="rate", values="mean")
        print(f"\nHorizon {horizon}", table.assign(ratio=table[0.02] / table[0.0]).round(4), sep="\n")


if __name__ == "__main__":
    main()
