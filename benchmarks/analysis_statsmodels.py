"""The analysis of an unpenalised VAR beside statsmodels: the largest differences, and the seconds.

python -m benchmarks.analysis_statsmodels [--data DIR] [--no-timings]
"""

import argparse
from pathlib import Path
from timeit import timeit

import numpy as np
from statsmodels.tsa.api import VAR

from robust_svar import OLSVAR, SparseVAR, read_table
from robust_svar.datasets import load_macro
from robust_svar.studies import VARScenario, sparse_process


def direct_total(fit, steps=10):
    """Diebold and Yilmaz's total, from a statsmodels fit."""
    parts = np.sum((fit.ma_rep(steps - 1) @ fit.sigma_u) ** 2, axis=0) / fit.sigma_u.diagonal()
    return 100 * (1 - np.mean(parts.diagonal() / parts.sum(axis=1)))


def agreement(name, values, lags):
    ours, theirs = OLSVAR(lags).fit(values), VAR(values).fit(lags)
    pairs = {
        "coefficients": (ours.coef_, theirs.coefs),
        "forecasts and intervals": (ours.forecast_interval(10), theirs.forecast_interval(values, 10)),
        "responses": (ours.irf(10), theirs.irf(10).irfs),
        "orthogonal responses": (ours.irf(10, orthogonal=True), theirs.irf(10).orth_irfs),
        "decomposition": (ours.fevd(10), theirs.fevd(10).decomp.transpose(1, 0, 2)),
    }
    print(
        name,
        *(f"{key} {np.abs(np.array(a) - np.array(b)).max():.0e}" for key, (a, b) in pairs.items()),
        sep="; ",
    )
    totals = (
        ours.connectedness().total,
        direct_total(theirs),
        SparseVAR(lags).fit(values).connectedness().total,
    )
    print("  total connectedness {:.8f}; direct {:.8f}; SparseVAR {:.2f}".format(*totals))


def seconds(job):
    first = timeit(job, number=1)
    return first if first > 0.5 else min(timeit(job, number=1) for _ in range(5))


def timings(k, lags, rows):
    values = VARScenario(sparse_process(k, lags), rows=rows).draw(0).series
    ours, theirs, window = OLSVAR(lags).fit(values), VAR(values).fit(lags), rows // 2
    ends = range(rows, window - 1, -(window // 20))
    jobs = {
        "forecast interval": (
            lambda: ours.forecast_interval(20),
            lambda: theirs.forecast_interval(values, 20),
        ),
        "orthogonal responses": (lambda: ours.irf(20, True), lambda: theirs.orth_ma_rep(20)),
        "variance decomposition": (lambda: ours.fevd(20), lambda: theirs.fevd(20)),
        "bands, 100 draws": (
            lambda: ours.irf(20, True, draws=100),
            lambda: theirs.irf_errband_mc(True, 100, 20),
        ),
        "all Granger pairs": (
            ours.granger_tests,
            lambda: [theirs.test_causality(i, j) for i in range(k) for j in range(k) if i != j],
        ),
        "whiteness": (lambda: ours.whiteness(12), lambda: theirs.test_whiteness(12, adjusted=True)),
        f"connectedness, {len(ends)} windows": (
            lambda: ours.rolling_connectedness(window, stride=window // 20),
            lambda: [direct_total(VAR(values[end - window : end]).fit(lags)) for end in ends],
        ),
    }
    for name, both in jobs.items():
        own, peer = map(seconds, both)
        print(
            f"| {k}, {lags}, {rows} | {name} | {1e3 * own:.2f} | {1e3 * peer:.2f} | {peer / own:.1f} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds volatility.csv")
    parser.add_argument("--no-timings", action="store_true")
    options = parser.parse_args()
    agreement("macro", load_macro().to_numpy(), 2)
    if options.data:
        agreement("volatility", read_table(options.data / "volatility.csv").to_numpy(), 4)
    if not options.no_timings:
        print(
            "| Series, lags, rows | Job | robust_svar, ms | statsmodels, ms | Ratio |\n|---|---|---:|---:|---:|"
        )
        timings(6, 1, 500)
        timings(20, 2, 720)
        timings(3, 2, 20_000)


if __name__ == "__main__":
    main()
