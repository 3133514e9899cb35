"""Test error and interval coverage of the long-horizon forecasters, under the usual protocol.

Run as `python -m benchmarks.forecasters --data DIR [FILE ...]`. Look-backs are fixed below, and each fit
chooses its ridge strength on the validation rows.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.forecasters_protocol import FILES, DataSet, read_data_set
from robust_svar import DLinear, FiLM, Linear, LinearBlend, NLinear, Repeat, RLinear

LOOKBACKS = {Repeat: 336, Linear: 336, DLinear: 336, NLinear: 336, RLinear: 336, FiLM: 720, LinearBlend: 336}
SHORT_LOOKBACK = 104


def build(kind: type, data: DataSet, horizon: int):
    return kind(SHORT_LOOKBACK if data.is_short else LOOKBACKS[kind], horizon).fit(*data.inputs)


def errors(model, data: DataSet) -> tuple[float, float]:
    inputs, targets = data.test_windows(model)
    error = model.predict(inputs) - targets
    return np.mean(error**2), np.mean(np.abs(error))


def coverage(model, data: DataSet, alpha: float) -> float:
    inputs, targets = data.test_windows(model)
    band = model.predict_interval(inputs, alpha)
    return np.mean((band.lower <= targets) & (targets <= band.upper))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the files")
    parser.add_argument("files", nargs="*", default=FILES.values(), help="by default, %(default)s")
    options = parser.parse_args()
    for file in options.files:
        data = read_data_set(options.data / file)
        print(f"\n{file}: test MSE at horizons {data.horizons}, mean MSE, mean MAE")
        for kind in LOOKBACKS:
            mse, mae = np.transpose([errors(build(kind, data, horizon), data) for horizon in data.horizons])
            print(f"{kind.__name__:12}", *(f"{each:.4f}" for each in (*mse, mse.mean(), mae.mean())))
        blend = build(LinearBlend, data, data.horizons[0])
        shares = (f"{1 - alpha:.0%} holds {coverage(blend, data, alpha):.1%}" for alpha in (0.2, 0.05))
        print(f"LinearBlend's intervals at horizon {blend.horizon}:", ", ".join(shares))


if __name__ == "__main__":
    main()
