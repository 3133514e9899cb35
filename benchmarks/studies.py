"""The study runner: its speed on two workers, the sameness of its results, and the cost of simulating.

python -m benchmarks.studies workers [--replications N]
python -m benchmarks.studies simulation
"""

import argparse
import tempfile
import time
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from robust_svar.studies import Study, VARScenario, named_studies, paper_process, sparse_process


def timed(study, **where):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        records = study.run(Path(folder) / "store.jsonl", **where).records
        return time.perf_counter() - start, records


def workers(replications):
    """Table 5 with a store. The workers' imports are timed; the serial run's are not."""
    from distributed import LocalCluster

    study = replace(named_studies()["table-5"](), replications=replications)
    replace(study, replications=1).run()
    runs = {"serial": timed(study), "joblib, 2 workers": timed(study, n_jobs=2)}
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        runs["Dask, 2 workers"] = timed(study, client=cluster.scheduler_address)
    alone, expected = runs["serial"]
    print(f"{len(expected):,} fits\n| Run | Seconds | Speed-up | Identical to serial |\n|---|---:|---:|---|")
    for name, (seconds, records) in runs.items():
        print(f"| {name} | {seconds:.1f} | {alone / seconds:.2f} | {records.equals(expected)} |")


def simulation():
    """A whole draw, with its burn-in and following rows, beside statsmodels on the kept rows alone."""
    from statsmodels.tsa.vector_ar.util import varsim

    def best(function):
        return 1000 * min(timeit.repeat(function, number=1, repeat=7))

    print("| Process | Rows | Ours, ms | statsmodels, ms |\n|---|---:|---:|---:|")
    medium = sparse_process(20, 2)
    designs = [
        (paper_process(), 500),
        (medium, 720),
        (sparse_process(60, 2), 2040),
        (medium, 20_000),
        (medium, 200_000),
    ]
    for process, rows in designs:
        ours = best(partial(VARScenario(process, rows).draw, 0))
        theirs = best(partial(varsim, process.coef, None, process.sigma, rows))
        print(f"| {process.name} | {rows:,} | {ours:.2f} | {theirs:.2f} |")
    idle = Study(VARScenario(), lambda series: np.zeros((6, 6)), replications=2000)
    print(f"A stored replication of an estimator that does nothing: {timed(idle)[0] / 2:.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", choices=["workers", "simulation"])
    parser.add_argument("--replications", type=int, default=170)
    options = parser.parse_args()
    if options.part == "workers":
        workers(options.replications)
    else:
        simulation()


if __name__ == "__main__":
    main()
