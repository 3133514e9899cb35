"""The experiments of Kim and Baek (2022) at full size, beside the published figures.

    python -m benchmarks.paper simulations [--store FILE] [--jobs N] [--replications N] [--seed N]
    python -m benchmarks.paper buildings --data DIR

The first is `robust-svar study tables-1-to-5`, with Table 6 scored on the same fits.
"""

import argparse
from dataclasses import replace

from robust_svar import AL, HAL, LAL, SparseVAR
from robust_svar.studies import named_studies


def distances(results):
    """For each estimator, the range over the cells of RMSE / published, and the largest ME - published."""
    rmse, me = results.summary("rmse"), results.summary("me")
    cells = rmse.assign(ratio=rmse["mean"] / rmse["published"], excess=me["mean"] - me["published"])
    return cells.groupby("estimator", sort=False).agg(
        least_rmse_ratio=("ratio", "min"),
        largest_rmse_ratio=("ratio", "max"),
        largest_me_excess=("excess", "max"),
        failed=("failed", "sum"),
    )


def simulations(options):
    study = named_studies()["tables-1-to-5"]()
    metrics = ["rmse", "me", "nonzero", "forecast_rmse"]
    study = replace(study, metrics=metrics, replications=options.replications, seed=options.seed)
    results = study.run(options.store, n_jobs=options.jobs)
    for metric in metrics:
        print(results.table(metric).markdown(), end="\n\n")
    print(distances(results).round(4).to_string())


def buildings(options):
    """Table 7; then with lam at the cross-validation minimum, and with the default model."""
    study = named_studies()["table-7"](options.data)
    others = {f"{kind.__name__}, min": kind(lags=2, lam="min") for kind in (AL, LAL, HAL)}
    others["SparseVAR"] = SparseVAR(lags=2)
    for each in (study, replace(study, estimators=others, title="")):
        print(each.run().table().markdown(), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parts = parser.add_subparsers(required=True)
    simulated, real = parts.add_parser("simulations"), parts.add_parser("buildings")
    simulated.add_argument("--store")
    simulated.add_argument("--jobs", type=int, default=1)
    simulated.add_argument("--replications", type=int, default=500)
    simulated.add_argument("--seed", type=int, default=0)
    simulated.set_defaults(run=simulations)
    real.add_argument("--data", required=True)
    real.set_defaults(run=buildings)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
