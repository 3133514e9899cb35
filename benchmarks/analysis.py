"""How often the default estimator's intervals and bands cover the truth, and its tests reject a true null.

python -m benchmarks.analysis [paper beyond bootstrap] [--share X] [--seed N] [--jobs N]
"""

import argparse
import warnings

import numpy as np

from robust_svar import Note, SparseVAR
from robust_svar.studies import (
    CellOutliers,
    Garch,
    HeavyTails,
    MissingCells,
    RowOutliers,
    Study,
    VARScenario,
    sparse_process,
)

STEPS = 10
PAPER = [VARScenario(), VARScenario(damage=RowOutliers(10, 0.05))]


def forecasts(model, draw):
    """From the end of the sample and from 9 later origins, whose histories are damaged like the sample."""
    recorded, hits = np.vstack([draw.series, draw.following]), []
    for past in range(0, 200, 20):
        _, lower, upper = model.forecast_interval(STEPS, history=recorded[: len(draw.series) + past])
        truth = draw.clean_following[past : past + STEPS]
        hits.append((lower <= truth) & (truth <= upper))
    return {f"step {step}": share for step, share in enumerate(np.mean(hits, axis=(0, 2)), start=1)}


def coefficients(model, draw):
    table, truth = model.conf_int(), true_coef(model, draw).transpose(1, 0, 2).ravel()
    hits = ((table["lower"] <= truth) & (truth <= table["upper"])).to_numpy()
    return {
        "all coefficients": hits.mean(),
        "non-zero": hits[truth != 0].mean(),
        "zero": hits[truth == 0].mean(),
    }


def granger(model, draw):
    tests = model.granger_tests()
    linked, rejected = draw.coef.any(axis=0)[tests["target"], tests["source"]], tests["p_value"] < 0.05
    return {"Granger size": rejected[~linked].mean(), "Granger power": rejected[linked].mean()}


def resampled(model, draw):
    _, lower, upper = model.forecast_interval(STEPS, method="bootstrap", draws=20)
    inside = (lower <= draw.clean_following[:STEPS]) & (draw.clean_following[:STEPS] <= upper)
    bands = model.irf(5, draws=200)
    truth = np.array([np.linalg.matrix_power(draw.coef[0], step) for step in range(6)])
    hits, moves = ((bands.lower <= truth) & (truth <= bands.upper))[1:], truth[1:] != 0
    return {
        "forecasts": inside.mean(),
        "non-zero responses": hits[moves].mean(),
        "zero responses": hits[~moves].mean(),
    }


def true_coef(model, draw):
    truth = np.zeros((max(model.lags_, len(draw.coef)), *draw.coef.shape[1:]))
    truth[: len(draw.coef)] = draw.coef
    return truth[: model.lags_]


def show(options, scenarios, estimator, metrics, replications):
    count = max(2, round(replications * options.share))
    results = Study(scenarios, estimator, metrics, replications=count, seed=options.seed).run(
        n_jobs=options.jobs
    )
    print(f"{estimator!r}, {count} replications\n\n{results.table().markdown()}\n", flush=True)


def paper(options):
    show(options, PAPER, SparseVAR(), [forecasts, coefficients, granger], 500)


def beyond(options):
    damages = [MissingCells(0.25), HeavyTails(3), Garch()]
    scenarios = [VARScenario(rows=100), *(VARScenario(damage=each) for each in damages)]
    show(options, scenarios, SparseVAR(1), [coefficients, granger], 100)
    medium = VARScenario(sparse_process(20, 2), rows=720, damage=CellOutliers(8, 0.03))
    show(options, medium, SparseVAR(2), [coefficients, granger], 10)
    show(options, VARScenario(sparse_process(40, 2), rows=100), SparseVAR(3), [coefficients, granger], 10)


def bootstrap(options):
    show(options, PAPER, SparseVAR(1), resampled, 100)


def main():
    parts = {part.__name__: part for part in (paper, beyond, bootstrap)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; all by default")
    parser.add_argument("--share", type=float, default=1.0, help="multiplies the numbers of replications")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    warnings.simplefilter("ignore", Note)
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
