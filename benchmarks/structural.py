"""Structural shocks beside published results, the coverage of an instrument's bands, and the time to draw.

python -m benchmarks.structural [published instruments timing] [--data DIR]
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.analysis_hard import BURN_IN, IMPACT, ORDINARY, STEPS, normal, simulate
from robust_svar import OLSVAR, Note, SparseVAR, read_table
from robust_svar.structural import Instrument, LongRun, Recursive, Signs

UHLIG = {"policy": {"ff": "+", "pi": "-", "comm": "-", "nbres": "-"}}


def published(options):
    def read(name):
        return read_table(Path(options.data, "structural", f"{name}.csv"))

    for kind in (OLSVAR, SparseVAR):
        print(kind.__name__)
        table = read("gertler_karadi")
        instrument = Instrument(table.pop("ff4_tc")["1991":], "gs1")
        stage = kind(12).fit(table).identify(instrument).first_stage
        print(f"  Gertler and Karadi: F {stage.f:.2f}, R² {100 * stage.r_squared:.2f}%")
        shocks = kind(4).fit(read("stock_watson")).identify(Recursive(["infl", "unemp", "ff"]))
        print("  Stock and Watson:", (100 * shocks.fevd(12).at(12).loc["ff"]).round(1).tolist())
        shares = kind(8).fit(read("blanchard_quah")).identify(LongRun()).fevd(40, cumulative="y")
        print("  Blanchard and Quah:", (100 * shares.values[[0, 7, 39], 0, 1]).round(1).tolist())
        bands = kind(12).fit(read("uhlig")).identify(Signs(UHLIG, steps=6)).irf(60, alpha=1 / 3)
        lower, upper = 100 * bands.lower[:, 0], 100 * bands.upper[:, 0]
        print(f"  Uhlig: {lower.mean():.2f}% to {upper.mean():.2f}% on average", end="")
        print(f", and {lower.min():.2f}% to {upper.max():.2f}% at the extremes")


def instruments(options):
    truth = np.array([np.linalg.matrix_power(ORDINARY, h) @ IMPACT[:, 0] for h in range(STEPS + 1)])
    rows = []
    for at in range(options.replications):
        rng = np.random.default_rng(at)
        shocks = normal(rng)
        model = SparseVAR().fit(simulate(ORDINARY, shocks))
        for strength in (0.05, 0.15, 0.5):
            instrument = (strength * shocks[:, 0] + rng.standard_normal(len(shocks)))[BURN_IN:]
            shock = model.identify(Instrument(instrument, 0))
            bands = shock.irf(STEPS, draws=400, alpha=0.1, seed=at)
            hits = (bands.lower[..., 0] <= truth) & (truth <= bands.upper[..., 0])
            finite = np.isfinite(bands.upper).all()
            rows.append((strength, shock.first_stage.f, hits[0, 1:].mean(), hits[1:].mean(), finite))
    table = pd.DataFrame(rows, columns=["strength", "F", "on impact", "later", "finite"])
    print(table.groupby("strength").mean().round(3))


def timing(options):
    table = read_table(Path(options.data, "panels", "fred7_levels.csv"))
    signs = Signs({"policy": {"FEDFUNDS": "+", "CPIAUCSL": "-", "M2SL": "-"}}, steps=6)
    for kind in (OLSVAR, SparseVAR):
        model = kind(12).fit(table)
        jobs = {
            "bootstrap draws": lambda model=model: model.irf(48, orthogonal=True, draws=1000),
            "accepted sign-restricted draws": lambda model=model: model.identify(signs).irf(48),
        }
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            print(f"{kind.__name__}, 1,000 {name}: {time.perf_counter() - start:.2f} s")


def main():
    parts = {part.__name__: part for part in (published, instruments, timing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--replications", type=int, default=200)
    parser.add_argument("--data", help="the folder that holds structural/ and panels/")
    options = parser.parse_args()
    if set(options.parts) != {"instruments"} and not options.data:
        parser.error("published and timing need --data")
    warnings.simplefilter("ignore", Note)
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
