"""LinearBlend beside NLinear on six kinds of series, without any test row.

Run as `python -m benchmarks.forecasters_blend --data DIR`. Both models see the training rows alone, and are
scored on the validation rows.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np

from benchmarks.forecasters_protocol import FILES, DataSet, read_data_set, split_rows
from robust_svar import LinearBlend, NLinear, Note, read_table
from robust_svar.studies.papers.sparse_var import read_buildings


def cases(folder: Path) -> dict[str, tuple[DataSet, int, tuple[int, int]]]:
    """Each data set, with its look-back and horizons."""
    warnings.simplefilter("ignore", Note)
    economy = read_table(folder / "fred_md.csv").iloc[:-3].dropna(axis=1)  # the last months are incomplete
    return {
        "ETTh1": (read_data_set(folder / FILES["ETTh1"]), 720, (96, 336)),
        "Exchange": (read_data_set(folder / FILES["Exchange"]), 336, (96, 336)),
        "Illness": (read_data_set(folder / FILES["Illness"]), 104, (24, 48)),
        "Buildings": (split_rows(read_buildings(folder).to_numpy()), 336, (24, 96)),
        "Volatility": (read_data_set(folder / "volatility.csv"), 336, (24, 96)),
        "FRED-MD": (split_rows(economy.to_numpy()), 96, (12, 36)),
    }


def validation_mse(model, data: DataSet) -> float:
    earlier = DataSet(data.values[: data.test_start], data.validation_start, data.validation_start)
    inputs, targets = earlier.test_windows(model)
    return np.mean((model.fit(data.inputs[0]).predict(inputs) - targets) ** 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the files")
    for name, (data, lookback, horizons) in cases(parser.parse_args().data).items():
        ratios = [
            validation_mse(LinearBlend(lookback, horizon), data)
            / validation_mse(NLinear(lookback, horizon), data)
            for horizon in horizons
        ]
        print(f"{name:10} LinearBlend's MSE over NLinear's: {np.mean(ratios):.3f}")


if __name__ == "__main__":
    main()
