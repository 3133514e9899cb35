"""Tables 3.1 to 3.6 of Lee, Park and Kim beside the published figures.

python -m benchmarks.regression_tables [--small 2000 400] [--large 400 60] [--jobs N]
"""

import argparse
from dataclasses import replace

import pandas as pd

from robust_svar.studies import Table, named_studies

# The largest gap from the paper that a column may show.
TOLERANCES = {
    "table-3.1": {"WLS-WSTE": 0.04, "RWSTE": 0.04},
    "table-3.2": {"WLS-WSTE": 0.04, "RWSTE": 0.04},
    "table-3.3": {"WLS-WSTE": 0.015},
    "table-3.4": {"WLS-WSTE": 0.045},
    "table-3.5": {"WLS-WSTE": 0.02, "RWSTE": 0.02},
    "table-3.6": {},
}
SAME_DRAWS = [("table-3.1", "table-3.2"), ("table-3.3",), ("table-3.4",), ("table-3.5", "table-3.6")]


def run_together(names, replications, options):
    """One summary for tables that differ only in their metrics. The WSTE columns get more replications."""
    studies = [named_studies()[name]() for name in names]
    metrics = [metric for study in studies for metric in study.metrics]
    summaries = []
    for tuned, count in [(False, replications[1]), (True, replications[0])]:
        estimators = {name: each for name, each in studies[0].estimators.items() if ("WSTE" in name) == tuned}
        if count:
            study = replace(
                studies[0], estimators=estimators, metrics=metrics, replications=count, seed=options.seed
            )
            summaries.append(study.run(n_jobs=options.jobs).summary())
    return studies, pd.concat(summaries, ignore_index=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    pair = {"type": int, "nargs": 2, "metavar": ("WSTE", "OTHERS")}
    parser.add_argument("--small", default=[2000, 400], help="replications for Tables 3.1 to 3.4", **pair)
    parser.add_argument("--large", default=[400, 60], help="replications for Tables 3.5 and 3.6", **pair)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    for names in SAME_DRAWS:
        studies, summary = run_together(
            names, options.large if "table-3.5" in names else options.small, options
        )
        for name, study in zip(names, studies, strict=True):
            part = summary[summary["metric"].isin(study.metrics)]
            print(Table(part, ["rows", "predictors", "rate"], study.title).markdown(), end="\n\n")
            for estimator, tolerance in TOLERANCES[name].items():
                own = part[part["estimator"] == estimator]
                gaps = (own["mean"] - own["published"]).abs()
                print(
                    f"{name}, {estimator}: largest gap {gaps.max():.3f}, mean {gaps.mean():.3f}; "
                    f"{(gaps > tolerance).sum()} of {len(gaps)} cells beyond {tolerance}",
                    end="\n\n",
                    flush=True,
                )


if __name__ == "__main__":
    main()
