"""Time and memory of the forecasters, beside scikit-learn on the written-out windows.

Run on one thread, as `python -m benchmarks.forecasters_speed --data DIR [ridge losses models rows memory]`.
"""

import argparse
import timeit
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import HuberRegressor, Ridge

from benchmarks.forecasters_protocol import FILES, DataSet, read_data_set
from robust_svar import DLinear, FiLM, LinearBlend, NLinear
from robust_svar.problems import Absolute, Huber, Loss


class LogCosh(Loss):
    def expression(self, r):
        import cvxpy as cp

        return cp.logistic(2 * r) - r


def seconds(job, repeat: int = 3) -> float:
    return min(timeit.repeat(job, number=1, repeat=repeat))


def fit_seconds(model, inputs: tuple, repeat: int = 3) -> float:
    return seconds(lambda: model.fit(*inputs), repeat)


def written_out(data: DataSet, lookback: int, horizon: int) -> tuple[np.ndarray, np.ndarray]:
    """NLinear's X, newest first, and Y."""
    rows = sliding_window_view(data.inputs[0].T, lookback + horizon, axis=1).reshape(-1, lookback + horizon)
    rows = rows - rows[:, [lookback - 1]]
    return rows[:, lookback - 1 :: -1].copy(), rows[:, lookback:].copy()


def simulated(rows: int, channels: int) -> np.ndarray:
    """A daily cycle, a slow random walk and noise."""
    rng = np.random.default_rng(0)
    values = 0.05 * rng.standard_normal((rows, channels)).cumsum(axis=0)
    values += 0.3 * rng.standard_normal((rows, channels))
    return values + np.sin(2 * np.pi * np.arange(rows) / 24)[:, None]


def ridge(data: DataSet) -> None:
    """Our time includes the search over 45 strengths. The peer is given the strength and the windows."""
    for lookback, horizon in (336, 96), (96, 96), (720, 720):
        ours = NLinear(lookback, horizon)
        our_time = fit_seconds(ours, data.inputs, 9)
        X, Y = written_out(data, lookback, horizon)
        peer = Ridge(ours.lam_, fit_intercept=False, copy_X=False)
        default_time, peer_time = (fit_seconds(each, (X, Y)) for each in (Ridge(ours.lam_), peer))
        print(
            f"L={lookback} H={horizon}: {our_time:.4f} s; Ridge {default_time:.3f} s "
            f"({default_time / our_time:.1f}x); with no intercept or copy {peer_time:.3f} s "
            f"({peer_time / our_time:.1f}x); weights differ by {abs(peer.coef_.T - ours.coef_).max():.0e}"
        )


def losses(data: DataSet) -> None:
    for loss in Huber(), Absolute(), LogCosh():
        print(f"NLinear(336, 96), {loss!r}: {fit_seconds(NLinear(336, 96, loss=loss), data.inputs, 2):.2f} s")
    X, Y = written_out(data, 336, 96)
    peer = HuberRegressor(epsilon=1.345, fit_intercept=False, max_iter=1000)
    print(f"HuberRegressor on step 48 alone: {fit_seconds(peer, (X, Y[:, 47]), 1):.2f} s")


def models(data: DataSet) -> None:
    for model in DLinear(336, 96), FiLM(720, 96), LinearBlend(720, 96), NLinear(336, 96, clean=True):
        type(model)(24, 4, clean=model.clean).fit(data.values[:200])  # compile
        print(f"{model}: {fit_seconds(model, data.inputs, 1):.3f} s")


def rows(_: DataSet) -> None:
    for setting in {}, {"loss": Huber()}, {"clean": True}:
        model = NLinear(96, 24, **setting)
        short, long = (fit_seconds(model, (simulated(count, 3),), 2) for count in (50_000, 500_000))
        print(
            f"{model}, 3 series: 50,000 rows {short:.3f} s; 500,000 rows {long:.3f} s ({long / short:.1f}x)"
        )


def large_fit(kind: type) -> str:
    spent = fit_seconds(kind(720, 720), (simulated(26_000, 300),), 1)
    status = Path("/proc/self/status").read_text()
    peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return f"{kind.__name__}(720, 720), 300 by 26,000: {spent:.1f} s, whole process at most {peak:.0f} MB"


def memory(_: DataSet) -> None:
    """Each fit has a fresh process. Linux reports its peak resident memory."""
    for kind in NLinear, FiLM, LinearBlend:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(process.submit(large_fit, kind).result())


def main() -> None:
    parts = {part.__name__: part for part in (ridge, losses, models, rows, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds ETTh1.csv")
    parser.add_argument("parts", nargs="*", default=parts, help="by default, all")
    options = parser.parse_args()
    data = read_data_set(options.data / FILES["ETTh1"])
    for name in options.parts:
        parts[name](data)


if __name__ == "__main__":
    main()
