"""Cleaning on real series: what it leaves alone, what it repairs, and how it fills gaps.

python -m benchmarks.cleaning_real undamaged repair gaps windows --data DIR [--seed N]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed_problems import print_header, print_row
from robust_svar import Cleaning, Note, read_table
from robust_svar.cleaning import clean_panel
from robust_svar.cleaning.kernels.passes import smooth
from robust_svar.cleaning.kernels.state import new_state
from robust_svar.cleaning.model.gaps import GapSmoother
from robust_svar.series import as_panel

MONTH, WINDOW = 30 * 24, 48  # rows of ETTh1


def cleaned(table):
    """What `SparseVAR().fit(table)` keeps of its cleaning, without the fit."""
    panel = as_panel(table)
    return panel, clean_panel(panel, panel.values[:, :0], Cleaning()).repair


def dated(path):
    return pd.read_csv(path, index_col=0, parse_dates=True)


def undamaged(options):
    tables = {path.stem: read_table(path) for path in sorted(options.data.glob("events/*.csv"))}
    tables |= {path.stem: dated(path) for path in sorted(options.data.glob("panels/*.csv"))}
    fred = options.data / "fred_md.csv"
    tables |= {"FRED-MD, levels": read_table(fred), "FRED-MD, transformed": read_table(fred, transform=True)}
    print_header("Data", "Cells", "Frozen", "Other errors", "Spikes", "Largest move of a total")
    for name, table in tables.items():
        panel, repair = cleaned(table)
        flags, given = repair.flags, np.nan_to_num(panel.values)
        frozen = np.zeros(given.shape, dtype=bool)
        frozen[flags.rows, flags.series] = np.char.startswith(
            np.array(flags.wordings, str)[flags.reasons], "frozen"
        )
        errors = repair.errors & ~frozen
        moved = np.abs(np.sum((repair.values - given) * errors, axis=0) / given.sum(axis=0)).max()
        spikes = flags.mask("spike", given.shape).sum()
        print_row(name, f"{given.size:,}", frozen.sum(), errors.sum(), f"{spikes:,}", f"{moved:.2%}")


def repair(options):
    """The root of the mean, over rows, of the squared error summed over columns."""

    def rmse(values, truth):
        return np.sqrt(np.mean(np.sum((values - truth) ** 2, axis=1)))

    print_header("Data", "As recorded", "Repaired", "Range over the draws")
    walks = pd.read_csv(options.data / "repair/gps.csv", index_col="second")
    recorded, truth = walks[["x", "y"]], walks[["true_x", "true_y"]].to_numpy()
    panel, found = cleaned(recorded)
    print_row(
        "GPS", f"{rmse(recorded.to_numpy(), truth):.3f}", f"{rmse(found.values[panel.given], truth):.3f}", ""
    )
    truth, rng = pd.read_csv(options.data / "repair/lab.csv").to_numpy(), np.random.default_rng(options.seed)
    for share in (0.025, 0.1):
        scores = []
        for _ in range(10):
            struck = rng.permuted(np.tile(np.arange(len(truth)) < share * len(truth), (2, 1)), axis=1).T
            recorded = np.where(struck, rng.uniform(truth.min(axis=0), truth.max(axis=0), truth.shape), truth)
            scores.append([rmse(recorded, truth), rmse(cleaned(recorded)[1].values, truth)])
        before, after = np.transpose(scores)
        spread = f"{after.min():.3f} to {after.max():.3f}"
        print_row(f"Lab, {share:.1%}", f"{before.mean():.3f}", f"{np.median(after):.3f}", spread)


def transformer_masks(options):
    """ETTh1 standardised by its first 14 months, and each pattern's hidden cells."""
    table, rng = dated(options.data / "ETTh1.csv"), np.random.default_rng(options.seed)
    table = (table - table[: 14 * MONTH].mean()) / table[: 14 * MONTH].std()
    masks = {f"{share:.0%} of cells": rng.random(table.shape) < share for share in (0.1, 0.5, 0.9)}
    windows = -(-len(table) // WINDOW), 1, table.shape[1]
    place = np.arange(WINDOW)[:, None] - rng.integers(0, WINDOW - 36 + 1, windows)
    runs = (place >= 0) & (place < 36) & (rng.random(windows) < 2 / 3)
    return table, masks | {"runs of 36": runs.reshape(-1, table.shape[1])[: len(table)]}


def gaps(options):
    def score(name, table, truth, scored):
        _, found = cleaned(table)
        misses = np.abs(found.values - truth.to_numpy())[scored]
        print_row(
            name, f"{misses.mean():.3f}", f"{np.mean(misses < 1.96 * found.standard_errors[scored]):.1%}"
        )

    print_header("Data", "Mean absolute error", "Within the 95% interval")
    table, masks = transformer_masks(options)
    is_late = (np.arange(len(table)) >= len(table) - 5 * MONTH)[:, None]
    for name, hidden in masks.items():
        score(f"ETTh1, {name}", table.mask(hidden), table, hidden & is_late)
    given, truth = (dated(options.data / f"repair/aqi36_{name}.csv") for name in ("gaps", "truth"))
    scored = (given.isna() & truth.notna()).to_numpy() & (given.index.month.to_numpy() % 3 == 0)[:, None]
    score("AQI-36", given, truth, scored)


def windows(options):
    """Each 48-row window of the last 5 months is filled alone, by the model of the first 14."""
    print_header("Data", "Mean absolute error")
    table, masks = transformer_masks(options)
    for name, hidden in masks.items():
        given, misses = table.mask(hidden), []
        panel = as_panel(given[: 14 * MONTH])
        found = clean_panel(panel, panel.values[:, :0], Cleaning())
        live, (searched,) = found.repair.filter, found.blocks.smoothers
        filler = GapSmoother(searched, np.zeros(panel.values.shape, dtype=bool))
        filler.settle(2, rounds=40)
        filler.settle(searched.lags, rounds=6)
        for first in range((len(table) - 5 * MONTH) // WINDOW * WINDOW, len(table) - WINDOW + 1, WINDOW):
            rows, lead = slice(first, first + WINDOW), 2 * WINDOW  # of missing rows, which carry the prior
            observed = np.pad(
                live.scaling.apply(given.to_numpy()[rows]), [(lead, 0), (0, 0)], constant_values=np.nan
            )
            terms = live.calendar.terms(table.index[first - lead : first + WINDOW])
            filled = live.scaling.undo(conditional_means(filler.stages[-1], observed, terms)[lead:])
            misses.append(np.abs(filled - table.to_numpy()[rows])[hidden[rows]])
        print_row(f"ETTh1, {name}", f"{np.concatenate(misses).mean():.3f}")


def conditional_means(model, observed, terms):
    state, lags = new_state(observed, np.nan_to_num(observed)), model.dynamics.design.lags
    state.innovation[lags:] = (state.values - model.dynamics.predict(state.values, terms))[lags:]
    smooth(model.for_kernels(1), state, False, np.zeros(len(observed)), lags)
    return state.values


def main():
    parts = {each.__name__: each for each in (undamaged, repair, gaps, windows)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", Note)
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
