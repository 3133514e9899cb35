"""Objectives and times beside R's robustbase on the same data, and the cost of a million rows.

python -m benchmarks.regression_robustbase [--sizes 100x5x200 ...] [--seed N]
python -m benchmarks.regression_robustbase --million
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from threadpoolctl import threadpool_limits

from robust_svar import RobustRegression
from robust_svar.studies import RegressionScenario

SIZES = ["30x2x200", "60x10x200", "100x5x200", "600x4x60", "5000x5x30", "1000x50x10", "10000x20x10"]


def trimmed_squares(residuals, q):
    return np.sort(residuals**2)[: (len(residuals) + q + 1) // 2].sum()


def m_scale(residuals, q):
    def excess(scale):
        rho = 1 - np.maximum(1 - (residuals / (1.54764 * scale)) ** 2, 0) ** 3
        return rho.sum() - (len(residuals) - q) / 2

    return brentq(excess, 1e-6, 1e6, xtol=1e-12)


def in_r(draws):
    """Seconds (draws, 3) of lmrob, ltsReg and lmrob.S, and the coefficients of the last two."""
    with tempfile.TemporaryDirectory() as folder:
        data, answers = Path(folder, "data"), Path(folder, "answers")
        np.array([np.column_stack(draw.inputs) for draw in draws]).tofile(data)
        arguments = [Path(__file__).with_suffix(".R"), data, answers, *draws[0].X.shape, len(draws)]
        subprocess.run(["Rscript", *map(str, arguments)], check=True)
        values = np.fromfile(answers).reshape(len(draws), -1)
    return values[:, :3], *np.hsplit(values[:, 3:], 2)


def ours(method, draws):
    """Median seconds of `fit`, and the coefficients."""
    RobustRegression(method).fit(*draws[0].inputs)
    seconds, coefs = [], []
    for draw in draws:
        start = time.perf_counter()
        fit = RobustRegression(method).fit(*draw.inputs)
        seconds.append(time.perf_counter() - start)
        coefs.append(fit.params_)
    return np.median(seconds), coefs


def scores(objective, draws, coefs):
    return np.array([objective(d.y - b[0] - d.X @ b[1:], len(b)) for d, b in zip(draws, coefs, strict=True)])


def compare(rows, predictors, trials, seed):
    """Half of the data sets are clean, and half have 20% of the paper's outliers."""
    rng = np.random.default_rng([seed, rows])
    draws = [
        RegressionScenario(rows, predictors, rate=0.2 * (trial % 2)).draw(rng) for trial in range(trials)
    ]
    seconds, lts_coefs, s_coefs = in_r(draws)
    lmrob, lts, s = np.median(seconds, axis=0)
    contests = [
        ("auto", "lmrob" if lmrob < lts else "ltsReg", min(lmrob, lts), None, None),
        ("lts", "ltsReg", lts, trimmed_squares, lts_coefs),
        ("s", "lmrob.S", s, m_scale, s_coefs),
    ]
    for method, peer, peer_seconds, objective, peer_coefs in contests:
        own_seconds, coefs = ours(method, draws)
        shares = ["", ""]
        if objective:
            ratios = scores(objective, draws, coefs) / scores(objective, draws, peer_coefs)
            shares = [f"{np.mean(ratios <= 1 + 1e-6):.1%}", f"{np.mean(ratios < 1 - 1e-6):.1%}"]
        times = [
            f"{1000 * own_seconds:.2f}",
            f"{1000 * peer_seconds:.1f}",
            f"{peer_seconds / own_seconds:.1f}",
        ]
        print(
            "|",
            " | ".join(map(str, [rows, predictors, trials, method, peer, *times, *shares])),
            "|",
            flush=True,
        )


def million(seed):
    print("| rows | seconds | peak memory of the process, MB | bad rows flagged |\n" + "| ---: " * 4 + "|")
    for warm, rows in [(False, 10_000), (True, 100_000), (True, 1_000_000)]:
        draw = RegressionScenario(rows, 10, rate=0.2).draw(seed)
        start = time.perf_counter()
        fit = RobustRegression().fit(*draw.inputs)
        seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        if warm:
            print(f"| {rows:,} | {seconds:.2f} | {peak:.0f} | {fit.outliers_[draw.bad].mean():.1%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=SIZES, metavar="ROWSxPREDICTORSxTRIALS")
    parser.add_argument("--million", action="store_true", help="time and memory with 10 predictors")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.million:
        return million(options.seed)
    if not shutil.which("Rscript"):
        parser.error("this needs R and robustbase (Debian's r-cran-robustbase)")
    print("| rows | predictors | trials | method | peer | ms | peer's ms | times faster | as low | lower |")
    print("| ---: " * 3 + "| --- " * 2 + "| ---: " * 5 + "|")
    for size in options.sizes:
        compare(*map(int, size.split("x")), options.seed)
    return None


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
