"""Hold every penalty with every loss to the CVXPY optimum, and time the group and HLag paths.

Run as `python -m benchmarks.penalties [--parts accuracy speed]`, on one thread.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed_problems import (
    SIZES,
    evenly_spread,
    figure,
    objectives,
    path_problem,
    print_header,
    print_row,
    simulate,
    time_path,
    whitened_problem,
)
from robust_svar import problems as terms
from robust_svar.drivers import largest_lam
from robust_svar.solvers import solve_path
from solvers import PlainCvxpy

LOSSES = {
    "Squared": terms.Squared(),
    "Huber": terms.Huber(),
    "RowHuber": terms.RowHuber(3.0),
    "Norm": terms.Norm(),
    "Absolute": terms.Absolute(),
    "Quantile": terms.Quantile(0.8),
}
TIMED_LAMS = 2


def grouped_penalties(rows: int) -> dict[str, terms.Penalty]:
    """The group and nested penalties, for coefficients with this many rows."""
    return {
        "GroupLasso": terms.GroupLasso(np.arange(rows) // 2),
        "LagGroup": terms.LagGroup(),
        "LagGroup, sparse": terms.LagGroup(l1_ratio=0.5),
        "OwnOther": terms.OwnOther(),
        "SeriesGroup": terms.SeriesGroup(),
        **{f"HLag, {form}": terms.HLag(form=form) for form in ("componentwise", "own-other", "elementwise")},
    }


def all_penalties(rows: int) -> dict[str, terms.Penalty]:
    entrywise = (terms.L1, terms.Ridge, terms.ElasticNet, terms.LagWeighted, terms.SCAD, terms.MCP)
    return {
        **{each.__name__: each() for each in (*entrywise, terms.ExogenousGroup, terms.Nuclear)},
        **grouped_penalties(rows),
        "L1 + 0.5 * SeriesGroup": terms.L1() + 0.5 * terms.SeriesGroup(),
    }


def accuracy(seed: int) -> None:
    """The worst relative excess over Clarabel's objective, at a fifth and a hundredth of the largest lam."""
    values = simulate(*SIZES["small"], seed)
    print_header("Penalty", *LOSSES)
    # Two lags, and a third that plays exogenous terms, give every penalty its structure.
    for name, penalty in all_penalties(3 * values.shape[1]).items():
        cells = []
        for loss in LOSSES.values():
            problem = whitened_problem(values, 3, loss, penalty.with_lags(2))
            lams = largest_lam(problem) * np.array([0.2, 0.01])
            ours, conic = solve_path(problem, lams), solve_path(problem, lams, "CLARABEL")
            excess = np.max(objectives(problem, ours.coef, lams) / objectives(problem, conic.coef, lams) - 1)
            cells.append(f"{excess:.0e}" + ("" if ours.solver == "numba" else f" ({ours.solver})"))
        print_row(name, *cells)


def speed(seed: int) -> None:
    """Paths on the medium problem: ours to a gap of 1e-6, and Clarabel at a tolerance of 1e-5."""
    series, lags, _ = SIZES["medium"]
    print_header("Loss", "Penalty", "Seconds", "Times the L1 path", "CVXPY †", "Times ours", "Our excess")
    for loss in ("Squared", "Huber"):
        lasso, _ = time_path(*path_problem("medium", LOSSES[loss], seed=seed), 1e-6)
        for name, penalty in grouped_penalties(series * lags).items():
            problem, lams = path_problem("medium", LOSSES[loss], penalty, seed)
            seconds, path = time_path(problem, lams, 1e-6)
            at = evenly_spread(TIMED_LAMS, len(lams))
            peer = PlainCvxpy("CLARABEL").run(problem, lams[at], 1e-5)
            scaled = peer.seconds * len(lams) / len(at)
            ours, theirs = (objectives(problem, coef, lams[at]) for coef in (path.coef[at], peer.coef))
            numbers = map(figure, (seconds, seconds / lasso, scaled, scaled / seconds))
            print_row(loss, name, *numbers, f"{np.max(ours / theirs - 1):.0e}")
    print(f"\n† Clarabel's own seconds on {TIMED_LAMS} evenly spread lams, scaled up to 50.")


def main() -> None:
    parts = {"accuracy": accuracy, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with threadpool_limits(1):
        for part in options.parts:
            parts[part](options.seed)


if __name__ == "__main__":
    main()
