"""Tables 1 to 5 of Kim and Baek (2022) at full size, and each estimator's distance from them.

    python -m benchmarks.paper [--store FILE] [--jobs N] [--replications N] [--seed N]

The run is that of `robust-svar study tables-1-to-5`, and the two can share a store.
"""

import argparse
from dataclasses import replace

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


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--store")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--replications", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    study = replace(named_studies()["tables-1-to-5"](), replications=options.replications, seed=options.seed)
    results = study.run(options.store, n_jobs=options.jobs)
    for metric in results.metrics:
        print(results.table(metric).markdown(), end="\n\n")
    print(distances(results).round(4).to_string())


if __name__ == "__main__":
    main()
