"""Response bands and Granger tests where the textbook's fail: changing volatility, a crisis, unit roots.

python -m benchmarks.analysis_hard [bands walks networks] [--estimator NAME] [--replications N] [--data DIR]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import robust_svar
from robust_svar import Note

ROWS, STEPS, BURN_IN = 300, 12, 200
IMPACT = np.array([[1.0, 0.0, 0.0], [0.5, 1.0, 0.0], [-0.3, 0.4, 1.0]])
ORDINARY = np.array([[0.7, 0.15, -0.1], [0.2, 0.5, 0.15], [-0.15, 0.25, 0.6]])
PERSISTENT = ORDINARY * 0.98 / np.abs(np.linalg.eigvals(ORDINARY)).max()


def normal(rng):
    return rng.standard_normal((BURN_IN + ROWS, 3))


def garch(rng):
    shocks, variance = normal(rng), np.ones(3)
    for row in shocks:
        row *= np.sqrt(variance)
        variance = 0.05 + 0.1 * row**2 + 0.85 * variance
    return shocks


def crisis(rng):
    shocks = normal(rng)
    shocks[BURN_IN + rng.integers(10, ROWS - 10)] = 15 * rng.choice([-1, 1], 3)
    return shocks


DESIGNS = {
    "normal noise": (ORDINARY, normal),
    "GARCH noise": (ORDINARY, garch),
    "a crisis of 15 deviations": (ORDINARY, crisis),
    "a root of 0.98": (PERSISTENT, normal),
}


def simulate(coef, shocks):
    series = shocks @ IMPACT.T
    for t in range(1, len(series)):
        series[t] += coef @ series[t - 1]
    return series[BURN_IN:]


def bands(build, options):
    rows = {}
    for name, (coef, noise) in DESIGNS.items():
        truth = np.array([np.linalg.matrix_power(coef, h) for h in range(STEPS + 1)])
        hits, not_white = np.empty((2, options.replications, *truth.shape)), 0
        for at in range(options.replications):
            model = build().fit(simulate(coef, noise(np.random.default_rng([options.seed, at]))))
            not_white += model.whiteness().p_value < 0.05
            for orthogonal, expected in enumerate([truth, truth @ IMPACT]):
                found = model.irf(STEPS, bool(orthogonal), draws=200, alpha=0.1, seed=at)
                hits[orthogonal, at] = (found.lower <= expected) & (expected <= found.upper)
        plain, orthogonal = hits[0, :, 1:].mean(axis=(1, 2, 3)), hits[1, :, 1:].mean(axis=(0, 2, 3))
        rows[name] = {
            "plain": plain.mean(),
            "its standard error": plain.std() / np.sqrt(len(plain)),
            "orthogonal": orthogonal.mean(),
            "on impact": hits[1, :, 0][:, IMPACT != 0].mean(),
            "step 1": orthogonal[0],
            f"step {STEPS}": orthogonal[-1],
            "whiteness rejected": not_white / options.replications,
        }
    return pd.DataFrame(rows).T


def walks(build, options):
    rows = {}
    for length, k in [(100, 2), (200, 3), (500, 6)]:
        shares = []
        for at in range(options.replications * 6 // k):
            steps = np.random.default_rng([options.seed, at]).standard_normal((length, k))
            shares.append((build().fit(steps.cumsum(axis=0)).granger_tests()["p_value"] < 0.05).mean())
        error = np.std(shares) / np.sqrt(len(shares))
        rows[f"{k} random walks, {length} rows"] = {"rejected": np.mean(shares), "standard error": error}
    return pd.DataFrame(rows).T


def networks(build, options):
    rows = {}
    for path in sorted(Path(options.data, "networks").glob("lorenz96_?.csv")):
        truth = np.loadtxt(path.with_stem(f"{path.stem}_truth"), delimiter=",")
        model, rows[path.stem] = build().fit(np.loadtxt(path, delimiter=",")), {}
        for lags in (None, 1):
            tests = model.granger_tests(lags=lags)
            linked = truth[tests["target"], tests["source"]]
            rows[path.stem][f"AUROC, lags={lags}"] = roc_auc_score(linked, tests["statistic"])
    return pd.DataFrame(rows).T


def main():
    parts = {part.__name__: part for part in (bands, walks, networks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--estimator", default="SparseVAR", choices=["SparseVAR", "OLSVAR", "AL", "HAL"])
    parser.add_argument("--replications", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", help="the folder that holds networks/lorenz96_0.csv")
    options = parser.parse_args()
    if "networks" in options.parts and not options.data:
        parser.error("networks needs --data")
    warnings.simplefilter("ignore", Note)
    for name in options.parts:
        print(parts[name](getattr(robust_svar, options.estimator), options).round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
