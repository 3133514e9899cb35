"""LinearBlend beside NLinear, fitted as a user would fit them, on series of many kinds.

Run as `python -m benchmarks.forecasters_blend --data DIR`. Each model is fitted to the first 80% of the rows,
with its own held-out tail, and is scored on every window of the rest.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.forecasters_protocol import FILES, DataSet, read_data_set, split_rows
from robust_svar import LinearBlend, NLinear, Note, read_table
from robust_svar.studies.papers.sparse_var import read_buildings

CASES = {  # file: look-back, horizons
    FILES["ETTh1"]: (336, (96, 336)),
    FILES["Exchange"]: (336, (96, 336)),
    FILES["Illness"]: (104, (24, 48)),
    "volatility.csv": (336, (24, 96)),
    "panels/arrivals.csv": (12, (4, 8)),
    "panels/daily_demand.csv": (28, (7, 14)),
    "panels/macro_levels.csv": (16, (4, 8)),
    "panels/monetary.csv": (16, (4, 8)),
    "panels/road_deaths.csv": (36, (6, 12)),
}


def cases(folder: Path) -> Iterator[tuple[str, DataSet, int, tuple[int, int]]]:
    """Each data set, with its look-back and horizons."""
    warnings.simplefilter("ignore", Note)
    for file, shape in CASES.items():
        yield Path(file).stem, read_data_set(folder / file), *shape
    yield "buildings", split_rows(read_buildings(folder).to_numpy()), 336, (24, 96)
    economy = read_table(folder / "fred_md.csv").iloc[:-3].dropna(axis=1)  # the last months are incomplete
    yield "fred_md", split_rows(economy.to_numpy()), 96, (12, 36)


def score(model, data: DataSet) -> tuple[float, float]:
    """The test MSE, and the share of test values inside the 95% intervals."""
    inputs, targets = data.test_windows(model)
    mean, lower, upper = model.fit(data.values[: data.test_start]).predict_interval(inputs)
    return np.mean((mean - targets) ** 2), np.mean((lower <= targets) & (targets <= upper))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the files")
    print(f"{'':18} MSE of LinearBlend over NLinear's; coverage of NLinear, of LinearBlend")
    for name, data, lookback, horizons in cases(parser.parse_args().data):
        plain, blend = (
            np.array([score(kind(lookback, horizon), data) for horizon in horizons])
            for kind in (NLinear, LinearBlend)
        )
        ratio = np.mean(blend[:, 0] / plain[:, 0])
        print(f"{name:18} {ratio:.3f} {plain[:, 1].mean():.1%} {blend[:, 1].mean():.1%}")


if __name__ == "__main__":
    main()
