"""The published terms: how close they come to plain CVXPY, what they gain, and how long a whole fit takes.

Run as `python -m benchmarks.terms [--parts accuracy factors shocks speed]`, on one thread.
"""

import argparse
from time import perf_counter

import cvxpy as cp
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed_problems import figure, print_header, print_row, simulate, whitened_problem
from robust_svar import SparseVAR
from robust_svar import problems as terms
from robust_svar.drivers import largest_lam
from robust_svar.solvers import solve_path
from robust_svar.studies import sparse_process


class SpectralNorm(terms.Loss):
    """A user's loss."""

    acts_on = "matrix"

    def expression(self, r):
        return cp.sigma_max(r)


def convex_terms(series: int, lags: int) -> dict[str, terms.Loss | terms.Penalty]:
    rows = series * lags
    chain = np.diff(np.eye(rows), axis=0)
    neighbours = [np.isin(np.arange(rows), [row, row + 1, row + 2]) for row in range(0, rows - 1, 2)]
    dense = np.cov(np.random.default_rng(0).standard_normal((rows * series, 2 * rows * series)))
    return {
        "LowRankPlusSparse": terms.LowRankPlusSparse(),
        "LatentGroupLasso": terms.LatentGroupLasso(neighbours),
        "SLOPE": terms.SLOPE(),
        "FusedLags": terms.FusedLags(),
        "QuadraticForm, a Laplacian": terms.QuadraticForm(chain.T @ chain),
        "The same plus L1": terms.QuadraticForm(chain.T @ chain) + terms.L1(),
        "QuadraticForm, dense in all entries": terms.QuadraticForm(dense),
        "Cointegration": terms.Cointegration(),
        "Cointegration plus L1": terms.Cointegration() + terms.L1(),
        "CVaR": terms.CVaR(),
    }


def estimator(term: terms.Loss | terms.Penalty, lags: int, **options) -> SparseVAR:
    """The cross-validated procedure with this term. Nothing is cleaned, so that the term gets the credit."""
    kind = "loss" if isinstance(term, terms.Loss) else "penalty"
    return SparseVAR(lags, lam="auto", clean=False, **{kind: term}, **options)


def accuracy(seed: int, replications: int) -> None:
    print_header("Term", "Solver", "Worst objective over Clarabel's, less one")
    values = simulate(6, 2, 200, seed)
    for name, term in convex_terms(6, 2).items():
        pairs = (
            [(term, terms.L1())]
            if isinstance(term, terms.Loss)
            else [(terms.Squared(), term), (terms.Huber(), term)]
        )
        errors, solvers = [], set()
        for loss, penalty in pairs:
            problem = whitened_problem(values, 2, loss, penalty)
            path, declared = (
                solve_path(problem, largest_lam(problem) * np.array([0.3, 0.01])),
                problem.declare(),
            )
            solvers.add(path.solver)
            for declared.lam.value, coef in zip(path.lams, path.coef, strict=True):
                errors.append(
                    problem.objective(coef, declared.lam.value) / declared.problem.solve("CLARABEL") - 1
                )
        print_row(name, ", ".join(solvers), f"{np.max(np.abs(errors)):.0e}")


def run(matrix: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """A VAR(1) with these innovations, less its first 100 rows."""
    values = noise.copy()
    for t in range(1, len(values)):
        values[t] += matrix @ values[t - 1]
    return values[100:]


def compare(label: str, candidates: dict, draw, replications: int, **options) -> None:
    """One row of mean coefficient errors, with their standard errors."""
    errors = []
    for replication in range(replications):
        matrix, values = draw(replication)
        fits = [estimator(term, 1, **options).fit(values).coef_[0] for term in candidates.values()]
        errors.append([np.sqrt(np.mean((fit - matrix) ** 2)) for fit in fits])
    spread = np.std(errors, axis=0, ddof=1) / np.sqrt(replications)
    print_row(
        label, *(f"{mean:.4f} ({error:.4f})" for mean, error in zip(np.mean(errors, 0), spread, strict=True))
    )


def factors(seed: int, replications: int) -> None:
    candidates = {
        "L1": terms.L1(),
        "Nuclear": terms.Nuclear(),
        "LowRankPlusSparse": terms.LowRankPlusSparse(),
    }
    print_header("Factors", *candidates)
    for count in (0, 1, 2):

        def draw(replication: int, count: int = count) -> tuple[np.ndarray, np.ndarray]:
            rng = np.random.default_rng([seed, replication])
            loadings = np.linalg.qr(rng.standard_normal((20, 2)))[0][:, :count]
            links = np.eye(20)[rng.permutation(20)] * rng.choice([-0.3, 0.3], 20)
            matrix = 0.65 * loadings @ loadings.T + links
            return matrix, run(matrix, rng.standard_normal((600, 20)))

        compare(str(count), candidates, draw, replications)


def shocks(seed: int, replications: int) -> None:
    losses = terms.Squared(), terms.Huber(), terms.StudentT(), terms.Trimmed(), terms.Tukey()
    candidates = {type(loss).__name__: loss for loss in losses}
    print_header("Share of shocks", *candidates)
    matrix = sparse_process(6, 1).coef[0]
    for rate in (0.0, 0.1):

        def draw(replication: int, rate: float = rate) -> tuple[np.ndarray, np.ndarray]:
            rng = np.random.default_rng([seed, replication])
            return matrix, run(matrix, rng.standard_normal((600, 6)) + 8 * (rng.random((600, 6)) < rate))

        compare(f"{rate:.0%}", candidates, draw, replications, whitener="robust")


def speed(seed: int, replications: int) -> None:
    print_header("Term", "Series", "Seconds")
    losses = {type(loss).__name__: loss for loss in (terms.Tukey(), terms.StudentT(), terms.Trimmed())}
    cases = [(name, term, 20) for name, term in (convex_terms(20, 2) | losses).items()]
    warm_ups = convex_terms(3, 2) | losses
    for name, term, series in [*cases, ("A user's spectral-norm loss", SpectralNorm(), 6)]:
        if name in warm_ups:  # loads the kernels
            estimator(warm_ups[name], 2).fit(simulate(3, 2, 100, seed))
        values, start = simulate(series, 2, 720, seed), perf_counter()
        estimator(term, 2).fit(values)
        print_row(name, series, figure(perf_counter() - start))


def main() -> None:
    parts = {"accuracy": accuracy, "factors": factors, "shocks": shocks, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--replications", type=int, default=20)
    options = parser.parse_args()
    with threadpool_limits(1):
        for part in options.parts:
            parts[part](options.seed, options.replications)


if __name__ == "__main__":
    main()
