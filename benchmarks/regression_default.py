"""The default regression: coverage on the paper's design, efficiency, hard cases and known answers.

python -m benchmarks.regression_default [coverage efficiency hard known] [--data DIR] [--jobs N]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from robust_svar import RobustRegression, read_table
from robust_svar.datasets import load_stackloss
from robust_svar.studies import RegressionScenario, Study, cross
from robust_svar.studies.papers.regression import hard_cases, regression_hard_cases

# (rows, predictors): replications
SIZES = {(60, 2): 4000, (60, 10): 4000, (100, 5): 4000, (100, 20): 2000, (200, 50): 1000, (1000, 50): 500}
RATES = [0.0, 0.05, 0.1, 0.2, 0.3, 0.4]


def least_squares(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]


def run(study, options):
    count = max(2, round(study.replications * options.share))
    return replace(study, replications=count, seed=options.seed).run(n_jobs=options.jobs)


def coverage(options):
    print("| rows | predictors | replications | coverage |", *(f"{rate:.0%} |" for rate in RATES))
    print("| ---: | ---: | ---: | --- |" + " ---: |" * len(RATES))
    for (rows, predictors), count in SIZES.items():
        scenarios = cross(RegressionScenario, rows=rows, predictors=predictors, rate=RATES)
        study = Study(scenarios, RobustRegression(), ["mean_95", "joint_95"], replications=count)
        for metric, own in run(study, options).summary().groupby("metric", sort=False):
            cells = (f"{mean:.3f} ({se:.3f}) |" for mean, se in zip(own["mean"], own["se"], strict=True))
            print(f"| {rows} | {predictors} | {own['count'].min()} | {metric[:-3]} |", *cells, flush=True)


def efficiency(options):
    """Least squares' squared error over the default's. A slope of 0 gives R² = 0."""
    slopes = [0.0, 0.1, 1.0, 100.0]
    print("| rows | predictors | replications |", *(f"slope {slope:g} |" for slope in slopes))
    print("| ---: " * (3 + len(slopes)) + "|")
    for (rows, predictors), count in SIZES.items():
        scenarios = cross(RegressionScenario, rows=rows, predictors=predictors, slope=slopes)
        estimators = {"auto": RobustRegression(), "OLS": least_squares}
        study = Study(
            scenarios, estimators, "squared_error", replications=count if rows < 200 else count // 4
        )
        own = run(study, options).summary(relative_to="auto").query("estimator == 'OLS'")
        cells = (f"{mean:.3f} ({se:.3f}) |" for mean, se in zip(own["mean"], own["se"], strict=True))
        print(f"| {rows} | {predictors} | {own['count'].min()} |", *cells, flush=True)


def hard(options):
    print(run(regression_hard_cases(), options).table().markdown(), end="\n\n", flush=True)
    for rows, predictors, count in [(60, 10, 500), (500, 25, 200)]:
        study = Study(hard_cases(rows, predictors), {"auto": RobustRegression()}, ["joint_95", "broken"])
        print(run(replace(study, replications=count), options).table().markdown(), end="\n\n", flush=True)


def known(options):
    tables = {"stackloss": load_stackloss()}
    for name in ("hbk", "starsCYG") if options.data else ():
        tables[name] = read_table(options.data / "regression" / f"{name}.csv", series=False)
    for name, table in tables.items():
        print(
            name,
            RobustRegression().fit(table.iloc[:, :-1], table.iloc[:, -1]).summary(),
            sep="\n",
            end="\n\n",
        )


def main():
    parts = {part.__name__: part for part in (coverage, efficiency, hard, known)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; all by default")
    parser.add_argument("--data", type=Path, help="holds regression/hbk.csv and regression/starsCYG.csv")
    parser.add_argument("--share", type=float, default=1.0, help="multiplies the numbers of replications")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    for name in options.parts or parts:
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
