"""The residual bootstrap (Runkle, 1987): series simulated from the fit, each fitted again at the same lam."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.drivers import shrink_covariance
from robust_svar.drivers.refit import support_of
from robust_svar.errors import require
from robust_svar.parallel import map_tasks
from robust_svar.solvers import solve
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.inference.debiasing import gram_inverse
from robust_svar.var.analysis.inference.draws import Resampling
from robust_svar.var.analysis.propagation import covariance_root

_CELLS_A_TASK, _MOST_DRAWS_A_TASK = 2_000_000, 100
_CACHED_CELLS = 50_000  # of a block of the design
_TOL = 1e-4  # far below the spread between draws


class Innovations(NamedTuple):
    """Standardised rows to resample, and the weight that the fit gave each."""

    rows: Floats
    weights: Floats


class Refits(NamedTuple):
    """Standardised coefficients (draws, m, k) and innovation covariances (draws, k, k)."""

    B: Floats
    sigma: Floats


def innovations_of(basis: Basis, rng: np.random.Generator) -> Innovations:
    """The residual rows, shocks included, scaled to the variances in Sigma.

    A repaired cell's residual is only a conditional mean, so it gets back the noise that it lacks.
    """
    dynamics, start = basis.dynamics, basis.dynamics.design.start
    used = (~basis.unknown.all(axis=1) & basis.within)[start:]
    require(used.any(), f"No row after the first {start} was observed, so there is nothing to resample.")
    rows = (basis.values - dynamics.predict(basis.values, basis.exog))[start:][used]
    unknown, precision = basis.unknown[start:][used], np.linalg.inv(dynamics.sigma)
    noise, alike = np.zeros(rows.shape), defaultdict(list)
    noise[unknown] = rng.standard_normal(np.count_nonzero(unknown))
    for at in np.flatnonzero(unknown.any(axis=1)):
        alike[unknown[at].tobytes()].append(at)
    for ats in alike.values():
        cells = unknown[ats[0]]
        spread = covariance_root(np.linalg.inv(precision[cells][:, cells]))
        rows[np.ix_(ats, cells)] += noise[np.ix_(ats, cells)] @ spread.T
    mean = rows.mean(axis=0)
    stretch = np.sqrt(dynamics.sigma.diagonal() / np.maximum(np.mean(rows**2, axis=0), 1e-300))
    # A quantile fit's intercept is not the mean, so its residuals keep theirs.
    return Innovations(
        (rows - mean) * stretch + mean * dynamics.design.intercept, basis.weights[start:][used]
    )


def refitted_draws(basis: Basis, plan: Resampling) -> Refits:
    """The tasks do not depend on the workers."""
    size = int(np.clip(_CELLS_A_TASK // basis.values.size, 1, _MOST_DRAWS_A_TASK))
    counts = np.diff([*range(0, plan.draws, size), plan.draws])
    first, *seeds = np.random.SeedSequence(plan.seed).spawn(len(counts) + 1)
    refitter = _Refitter(basis, innovations_of(basis, np.random.default_rng(first)))
    tasks = zip(seeds, counts, strict=True)
    done = map_tasks(refitter, tasks, n_jobs=plan.n_jobs, client=plan.client, description="Bootstrap")
    return Refits(*map(np.concatenate, zip(*done, strict=True)))


class _Refitter:
    """The draws have no errors to clean, and keep the fit's lam, penalty weights and whitener."""

    def __init__(self, basis: Basis, innovations: Innovations) -> None:
        self.basis, self.innovations = basis, innovations
        self.limit = 1e8 * np.abs(basis.values).max()
        self.drift = basis.dynamics.drift(basis.exog)[basis.dynamics.design.start :]

    def __call__(self, task: tuple[np.random.SeedSequence, int]) -> Refits:
        (seed, count), basis, dynamics = task, self.basis, self.basis.dynamics
        start = dynamics.design.start
        picks = np.random.default_rng(seed).integers(
            len(self.innovations.rows), size=(count, len(basis.values) - start)
        )
        inputs = self.innovations.rows.take(picks, axis=0)
        inputs += self.drift
        with np.errstate(over="ignore", invalid="ignore"):
            paths = dynamics.run(basis.values[:start], inputs)
        require(
            max(paths.max(), -paths.min()) < self.limit,
            "The fitted system explodes, so it cannot be bootstrapped. Difference the series, or add Stable().",
        )
        fits = []
        for path, rows in zip(paths, picks, strict=True):
            values, weights = (
                np.concatenate([basis.values[:start], path]),
                self.innovations.weights.take(rows),
            )
            B, squares, df_model = (self._least_squares if basis.is_least_squares else self._refit)(
                values, weights
            )
            df_resid, k = max(len(weights) - df_model, 1.0), len(squares)
            sigma = squares / df_resid + 1e-12 * np.eye(k)
            fits.append((B, sigma if df_resid > 10 * k else shrink_covariance(sigma, df_resid, 1e-10, 1)))
        return Refits(*map(np.stack, zip(*fits, strict=True)))

    def _least_squares(self, values: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
        """The coefficients, the residuals' products, and the degrees of freedom used by an equation."""
        design, B = self.basis.dynamics.design, self.basis.dynamics.B
        m, size = design.width, max(_CACHED_CELLS // design.width, 1000)
        plain, lost = np.zeros((2, m + design.series, m + design.series))
        for first in range(0, len(weights), size):
            rows, lacking = slice(first, first + size + design.start), 1 - weights[first : first + size]
            X = design.matrix(values[rows], self.basis.exog[rows])
            both = np.hstack([X, values[rows][design.start :] - X @ B])
            shocks = both[lacking > 0] * np.sqrt(lacking[lacking > 0, None])
            plain += both.T @ both
            lost += shocks.T @ shocks
        gram, score = np.hsplit((plain - lost)[:m], [m])
        step = gram_inverse(gram)[0] @ score
        left = np.vstack([-step, np.eye(design.series)])
        return B + step, left.T @ plain @ left, m

    def _refit(self, values: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
        """The same under the penalty."""
        design = self.basis.dynamics.design
        X, Y = design.matrix(values, self.basis.exog), values[design.start :]
        B = self._penalised(X, Y, weights)
        residuals, df_model = Y - X @ B, min(np.count_nonzero(B) / design.series, len(X) / 2)
        return B, residuals.T @ residuals, df_model

    def _penalised(self, X: Floats, Y: Floats, weights: Floats) -> Floats:
        fit = self.basis.fit
        centre = self.basis.dynamics.B - fit.coef
        rows = {
            "X": X,
            "Y": Y - X @ centre if centre.any() else Y,
            "row_weights": weights,
            "cell_weights": None,
        }
        problem = fit.problem.replace(**rows)
        coef = solve(problem, fit.lam, tol=_TOL, start=fit.first_stage.coef).coef
        if fit.refit_problem is not None:
            stage = fit.refit_problem.replace(**rows, support=support_of(problem, coef))
            if stage.loss.is_quadratic:
                stage = stage.take(slice(None), problem.moments)
            coef = solve(stage, 0.0, tol=_TOL / 100, start=coef).coef
        return coef + centre
