"""The default regression under ordinary noise that is not normal, with and without gross outliers.

python -m benchmarks.regression_noise [undamaged damaged prediction dependence real] [--data DIR] [--share S]
"""

import argparse
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import signal, stats
from sklearn.datasets import load_diabetes

from robust_svar import RobustRegression

KINDS = [
    *["normal", "noisy group", "proportional", "exponential", "lognormal", "heavy tails", "curved"],
    *["binary", "count", "rating", "zero-inflated"],
]
PLACES = ["y", "x", "x and y"]
REPLICATIONS = {60: 1000, 200: 400, 2000: 200}
DAMAGED_REPLICATIONS = {60: 150, 200: 100, 2000: 50}  # for each rate
STATSMODELS = ["anes96", "ccard", "committee", "copper", "cpunish", "fair", "grunfeld", "longley", "randhie"]


def undamaged_data(kind, rows, rng):
    """Two predictors and the response."""
    x, other, noise = rng.standard_normal((3, rows))
    if kind == "noisy group":
        other = (rng.permutation(rows) < 0.3 * rows).astype(float)
    elif kind == "proportional":
        x = np.exp(x)
    plane = 1 + 2 * x + other
    responses = {
        "normal": lambda: plane + noise,
        "noisy group": lambda: plane + noise * (1 + 4 * other),
        "proportional": lambda: plane + noise * x,
        "exponential": lambda: plane + rng.exponential(size=rows) - 1,
        "lognormal": lambda: plane + np.exp(noise) - np.exp(0.5),
        "heavy tails": lambda: plane + rng.standard_t(3, rows),
        "curved": lambda: plane + 0.7 * (x**2 - 1) + 0.5 * noise,
        "binary": lambda: x + noise > 0.5,
        "count": lambda: rng.poisson(np.exp(0.5 * x)),
        "rating": lambda: np.clip(np.round(4 + 0.5 * x + 0.8 * noise), 1, 5),
        "zero-inflated": lambda: (rng.random(rows) < 0.45) * np.exp(1 + 0.3 * x + 0.7 * noise),
    }
    return np.column_stack([x, other]), responses[kind]().astype(float)


@cache
def population(kind):
    """The best linear predictor, and the deviations of its errors, of y and of the first predictor."""
    X, y = undamaged_data(kind, 1_000_000, np.random.default_rng(0))
    design = sm.add_constant(X)
    beta = (
        np.array([1.0, 2.0, 1.0])
        if KINDS.index(kind) < KINDS.index("binary")
        else np.linalg.lstsq(design, y)[0]
    )
    return beta, np.std(y - design @ beta), y.std(), X[:, 0].std()


def damaged_data(kind, rows, how, rate, rng):
    """X, y and which rows are bad."""
    X, y = undamaged_data(kind, rows, rng)
    _, noise, y_deviation, x_deviation = population(kind)
    bad = rng.permutation(rows) < rate * rows
    if how == "y":
        y[bad] += noise * rng.uniform(10, 20, bad.sum())
    elif how == "x":
        X[bad, 0] += 10 * x_deviation
    elif how == "x and y":
        X[bad, 0] = X[:, 0].mean() + x_deviation * rng.normal(8, 0.5, bad.sum())
        y[bad] = y.mean() - y_deviation * rng.normal(3, 0.5, bad.sum())
    return X, y, bad


def hc3_intervals(X, y):
    fit = sm.OLS(y, sm.add_constant(X)).fit()
    return fit.params[:, None] + np.outer(fit.HC3_se, [-1, 1]) * stats.t.ppf(0.975, fit.df_resid)


def covers(intervals, beta):
    return (intervals[:, 0] <= beta) & (beta <= intervals[:, 1])


def score(kind, rows, how, rate, count, seed):
    """Each coefficient's coverage; that of HC3 on the good rows; the ratio of widths; good rows dropped."""
    rng, beta, records = (
        np.random.default_rng([seed, rows, KINDS.index(kind), int(100 * rate)]),
        population(kind)[0],
        [],
    )
    for _ in range(count):
        X, y, bad = damaged_data(kind, rows, how, rate, rng)
        fit = RobustRegression().fit(X, y)
        own, peer = fit.conf_int(), hc3_intervals(X[~bad], y[~bad])
        width = np.mean(np.diff(own) / np.diff(peer))
        records.append((covers(own, beta), covers(peer, beta), width, fit.outliers_[~bad].mean()))
    own, peer, width, dropped = zip(*records, strict=True)
    return np.mean(own, axis=0), np.mean(peer, axis=0), np.median(width), np.mean(dropped)


def header(*names):
    print("|", " | ".join(names), "|\n| --- " + "| ---: " * (len(names) - 1) + "|")


def undamaged(options):
    header(
        "noise",
        *(f"{rows:,} rows{part}" for rows in REPLICATIONS for part in ("", ", dropped")),
        "width at 200",
    )
    for kind in KINDS:
        cells, widths = [], {}
        for rows, count in REPLICATIONS.items():
            own, peer, widths[rows], dropped = score(
                kind, rows, None, 0, int(count * options.share), options.seed
            )
            cells.append(f"{own.min():.3f} ({peer[own.argmin()]:.3f}) | {dropped:.2%} |")
        print(f"| {kind} |", *cells, f"{widths[200]:.2f} |", flush=True)


def damaged(options):
    """Each place of the outliers, with its two rates pooled."""
    header("noise", *(f"{rows:,}, {how}" for rows in DAMAGED_REPLICATIONS for how in PLACES))
    for kind in KINDS:
        cells = []
        for (rows, count), how in product(DAMAGED_REPLICATIONS.items(), PLACES):
            count = int(count * options.share)
            scores = [score(kind, rows, how, rate, count, options.seed)[:2] for rate in (0.1, 0.2)]
            own, peer = np.mean(scores, axis=0)
            cells.append(f"{own.min():.2f} ({peer[own.argmin()]:.2f}) |")
        print(f"| {kind} |", *cells, flush=True)


def prediction(options):
    """Coverage of new responses by 90% intervals: in all, in the top tenth of a predictor, and each side's misses."""
    header("noise", "all", "high x", "below", "above", "least squares: all", "high x", "below", "above")
    for kind in KINDS:
        rng, records = np.random.default_rng(options.seed), []
        for _ in range(int(100 * options.share)):
            (X, y), (new, truth) = undamaged_data(kind, 200, rng), undamaged_data(kind, 500, rng)
            column = new[:, int(kind == "noisy group")]
            high = column >= np.quantile(column, 0.9)
            peer = (
                sm.OLS(y, sm.add_constant(X)).fit().get_prediction(sm.add_constant(new)).conf_int(True, 0.1)
            )
            record = []
            for lower, upper in (RobustRegression().fit(X, y).predict_interval(new, 0.1)[1:], peer.T):
                inside = (lower <= truth) & (truth <= upper)
                record += [inside.mean(), inside[high].mean(), np.mean(truth < lower), np.mean(truth > upper)]
            records.append(record)
        print(f"| {kind} |", *(f"{mean:.2f} |" for mean in np.mean(records, axis=0)), flush=True)


def dependent_data(dependence, rows, rng):
    """X, y = 1 + x + noise, and the groups. Both x and the noise are autoregressive, or share group effects."""
    if dependence < 1:
        x, noise = signal.lfilter(
            [np.sqrt(1 - dependence**2)], [1, -dependence], rng.normal(size=(2, 2 * rows))
        )
        return x[rows:, None], 1 + x[rows:] + noise[rows:], None
    groups = np.arange(rows) % dependence
    x, noise = (rng.normal(size=(2, dependence))[:, groups] + rng.normal(size=(2, rows))) / np.sqrt(2)
    return x[:, None], 1 + x + noise, groups


def dependence(options):
    header("400 rows", "default", "allowing for it", "with 10% outliers", "statsmodels, no outliers")
    for setting in (0.5, 0.8, 10, 40):
        rng, records = np.random.default_rng(options.seed), []
        for _ in range(int(400 * options.share)):
            X, y, groups = dependent_data(setting, 400, rng)
            model = RobustRegression(covariance="hac" if groups is None else "cluster")
            spoilt = y + 15 * (rng.random(400) < 0.1)
            peer = ("HAC", {"maxlags": 5}) if groups is None else ("cluster", {"groups": groups})
            intervals = [
                RobustRegression().fit(X, y).conf_int(),
                *(model.fit(X, response, groups).conf_int() for response in (y, spoilt)),
                sm.OLS(y, sm.add_constant(X)).fit(cov_type=peer[0], cov_kwds=peer[1], use_t=True).conf_int(),
            ]
            records.append([covers(each, 1) for each in intervals])
        name = f"autocorrelation {setting}" if setting < 1 else f"{setting} groups"
        print(
            f"| {name} |", *(f"{share:.3f} |" for share in np.mean(records, axis=0).min(axis=1)), flush=True
        )


def real_tables(folder):
    for name in ("job_training", "hours_worked", "engel") if folder else ():
        table = pd.read_csv(folder / "regression" / f"{name}.csv")
        yield name, table.iloc[:, :-1], table.iloc[:, -1]
    for name in STATSMODELS:
        data = getattr(sm.datasets, name).load_pandas()
        yield name, data.exog, data.endog
    yield "diabetes", *load_diabetes(return_X_y=True, as_frame=True)


def real(options):
    print("| data | rows | dropped | noise found |\n| --- | ---: | ---: | --- |")
    for name, X, y in real_tables(options.data):
        fit = RobustRegression().fit(X, y)
        print(
            f"| {name} | {len(y):,} | {fit.outliers_.sum()} | {', '.join(fit.noise_.findings) or 'normal'} |"
        )


def main():
    parts = {part.__name__: part for part in (undamaged, damaged, prediction, dependence, real)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; all by default")
    parser.add_argument("--data", type=Path, help="holds regression/job_training.csv and the like")
    parser.add_argument("--share", type=float, default=1.0, help="multiplies the numbers of replications")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    for name in options.parts or parts:
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
