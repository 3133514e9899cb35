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


def coverage(model, data: DataSet, alpha: float) -> tuple[float, float]:
    inputs, targets = data.test_windows(model)
    mean, lower, upper = model.predict_interval(inputs, alpha)
    half_width = np.mean(upper - lower) / 2 / np.sqrt(np.mean((mean - targets) ** 2))
    return np.mean((lower <= targets) & (targets <= upper)), half_width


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
        print("Coverage of the intervals at each horizon, and their mean half-width over the RMSE")
        for kind in NLinear, LinearBlend:
            models = [build(kind, data, horizon) for horizon in data.horizons]
            for alpha in 0.2, 0.05:
                shares, widths = np.transpose([coverage(model, data, alpha) for model in models])
                print(
                    f"{kind.__name__:12} {1 - alpha:.0%}:",
                    *(f"{each:.1%}" for each in shares),
                    f"{widths.mean():.2f}",
                )


if __name__ == "__main__":
    main()
