"""Draws of a VAR's coefficients and covariance, spread as the estimates are.

The coefficients come from a wild bootstrap of the debiased estimates with the design held fixed (Gonçalves and
Kilian, 2004). Every residual stays in its own row, so a crisis adds doubt only where it fell. The covariance
comes from a moving block bootstrap, since volatility clusters (Brüggemann, Jentsch and Trenkler, 2016).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar._base.limits import check_cells
from robust_svar.errors import require_count
from robust_svar.parallel import check_workers, map_tasks
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.inference.debiasing import Debiaser
from robust_svar.var.analysis.inference.equations import Equations
from robust_svar.var.analysis.inference.order import cross_order
from robust_svar.var.analysis.propagation import growth_rate, moving_average

_MOST_GROUPS = 2000  # of neighbouring rows that share a multiplier, so that long series cost no more to draw
_FEWEST_BLOCKS = 6
_SPARED_BLOCKS = 3  # drawing so many fewer widens the spread as Student's t would for few blocks
_NONLINEAR_ROWS = 6  # a regressor, from which a penalised fit's draws are propagated in full
_ROWS_A_LAG = 8  # for each series: a penalised fit's bands estimate no more lags than this allows
_AIC, _FEWEST_LAGS = 2.0, 2
_EXPLOSIVE = 2  # a draw may grow faster than the fit, or than a random walk, by e^this over the sample
_STACKED = ("moves", "sigma", "multipliers", "damping")


@dataclass(frozen=True)
class Resampling:
    """How many draws to make, from which seed, and where the work runs."""

    draws: int = 200
    seed: int = 0
    n_jobs: int = 1
    client: Any = None

    def __post_init__(self) -> None:
        require_count(self.draws, "draws", least=20)
        require_count(self.seed, "seed", least=0)
        check_workers(self.n_jobs, self.client)


@dataclass(frozen=True, eq=False)
class Draws:
    """A stack of standardised VARs, each the fit plus a move.

    Attributes:
        fitted: (lags·k, k), the fit's lag rows of B.
        moves: (draws, m, k), of all of B.
        sigma: (draws, k, k).
        multipliers: (draws, groups), of the rows' scores; see `wild_sums`.
        reach: the share of each move that is propagated. With few rows, so much noise in every coefficient
            would make the system explode. A shorter move, scaled up again, keeps its first-order effect only.
        damping: (draws,), below one for a draw that would explode: the factor on its roots.
    """

    fitted: Floats
    moves: Floats
    sigma: Floats
    multipliers: Floats
    reach: float
    damping: Floats

    @staticmethod
    def of_fit(basis: Basis) -> Draws:
        """The fit itself, as a stack of one."""
        B, sigma = basis.dynamics.B, basis.dynamics.sigma
        groups = np.zeros((1, len(_group_starts(len(basis.values) - basis.dynamics.design.start))))
        return Draws(B[: basis.dynamics.design.lagged], 0 * B[None], sigma[None], groups, 1.0, np.ones(1))

    def take(self, kept: Any) -> Draws:
        return replace(self, **{name: getattr(self, name)[kept] for name in _STACKED})

    @staticmethod
    def joined(batches: list[Draws]) -> Draws:
        stacks: Any = {name: np.concatenate([getattr(each, name) for each in batches]) for name in _STACKED}
        return replace(batches[0], **stacks)

    @property
    def moved(self) -> Floats:
        return self.fitted + self.reach * self.moves[:, : len(self.fitted)]

    def responses(self, impact: Floats) -> Iterator[Floats]:
        """Each draw's Psi_h·impact, for h = 0, 1 and so on."""
        unmoved = moving_average(self.fitted)
        for h, term in enumerate(moving_average(self.moved, impact)):
            term = term * self.damping[:, None, None] ** h
            yield term if self.reach == 1 else self._extended(next(unmoved) @ impact, term)

    def long_run(self) -> Floats:
        """(draws, k, k): the sum of Psi_h over all h."""
        k = self.fitted.shape[1]

        def total(lag_rows: Floats) -> Floats:
            summed = lag_rows.reshape(*lag_rows.shape[:-2], -1, k, k).sum(axis=-3)
            return np.linalg.inv(np.eye(k) - summed.swapaxes(-1, -2))

        return self._extended(total(self.fitted), total(self.moved))

    def wild_sums(self, scores: Floats) -> Floats:
        """(draws, columns): the sums of the (n, columns) scores, under the multipliers that made the moves."""
        return _wild_sums(self.multipliers, scores)

    def _extended(self, unmoved: Floats, moved: Floats) -> Floats:
        return unmoved + (moved - unmoved) / self.reach


def draw_models(basis: Basis, plan: Resampling) -> Draws:
    """Refits of a sparse model would put a band of no width around every link that the penalty dropped, however
    weak the evidence, and those of a shrunken one would share its bias. Debiased draws do neither.
    """
    equations, design, rng = Equations.of(basis), basis.dynamics.design, np.random.default_rng(plan.seed)
    rows, fitted = len(equations.X), equations.B[: design.lagged]
    groups = len(_group_starts(rows))
    check_cells(4 * plan.draws * (equations.B.size + groups), "The bootstrap", "Use fewer draws.")
    multipliers = rng.standard_normal((plan.draws, groups))
    allowed = ~np.isin(equations.source, basis.held_series)
    estimated = _estimated(equations, allowed) & basis.free_coefficients
    work = partial(_moves, Debiaser(equations, estimated.sum(axis=1) > 0), estimated, multipliers)
    done = map_tasks(
        work, range(design.series), n_jobs=plan.n_jobs, client=plan.client, description="Bootstrap"
    )
    moves = np.stack(done, axis=-1)
    for at in basis.held_series:
        moves[..., at] = moves @ basis.identities[at]
    drawn = np.count_nonzero(moves[0, : design.lagged]) / design.series + 1e-9
    reach = min(rows / (_NONLINEAR_ROWS * drawn), 1.0) if equations.is_penalised else 1.0
    draws = Draws(
        fitted, moves, _covariances(basis, plan.draws, rng), multipliers, reach, np.ones(plan.draws)
    )
    limit = max(float(growth_rate(fitted)), 1.0) * (1 + _EXPLOSIVE / rows)
    return replace(draws, damping=limit / np.maximum(growth_rate(draws.moved), limit))


def _estimated(equations: Equations, allowed: Mask) -> Mask:
    """(m, k): the coefficients that are drawn. A penalised fit's small ones at far lags stay as they are.

    The order is AIC's, since too short a one harms bands more than too long a one does (Kilian, 2001).
    """
    (rows, k), estimated = equations.Y.shape, np.tile(allowed[:, None], equations.series)
    if equations.is_penalised and equations.lag.max() > _FEWEST_LAGS:
        near = allowed & (equations.lag <= max(rows // (_ROWS_A_LAG * k), _FEWEST_LAGS))
        order = max(cross_order(equations, near, _AIC), _FEWEST_LAGS)
        deviations = np.sqrt(np.mean((equations.Y - equations.X @ equations.B) ** 2, axis=0)) + 1e-150
        # In rough standard errors: a lag's own information is its series' innovation.
        sizes = np.abs(equations.B) * deviations[equations.source % k, None] / deviations * np.sqrt(rows)
        estimated &= (equations.lag <= order)[:, None] | (sizes > 1)
    return estimated


def _moves(debiaser: Debiaser, allowed: Mask, multipliers: Floats, at: int) -> Floats:
    """(draws, m) for one equation. Where rows are too few for all, lags past the first may stay as fitted."""
    equations = debiaser.equations
    free = equations.free(at, allowed[:, at])
    added = allowed[:, at] & ~free & (equations.lag == 1)
    estimates = debiaser.estimate(at, free, added, equations.B[:, at])
    # The held coefficients were fitted to these rows, so the residuals are measured without them.
    alone = debiaser.estimate(at, free, added, equations.B[:, at] * (free | ~allowed[:, at]))
    # HC3 in full. Its caution makes up for the noise in the correction of the bias.
    caution = np.sqrt(1 + np.count_nonzero(free) / alone.df_resid)
    noise = caution * _wild_sums(multipliers, estimates.influence * alone.noise[:, None])
    return np.nan_to_num(estimates.coef - equations.B[:, at] + noise)


def _group_starts(rows: int) -> Ints:
    return np.arange(0, rows, -(-rows // _MOST_GROUPS))


def _wild_sums(multipliers: Floats, scores: Floats) -> Floats:
    if len(scores) > _MOST_GROUPS:
        scores = np.add.reduceat(scores, _group_starts(len(scores)))
    return multipliers @ scores


def _covariances(basis: Basis, count: int, rng: np.random.Generator) -> Floats:
    """(count, k, k). Each entry comes from the rows in which both of its series are known."""
    (X, Y, precision, _), sigma = basis.regression, basis.dynamics.sigma
    k, known, rows = len(sigma), np.sign(precision), np.count_nonzero(precision.any(axis=1))
    residuals = Y - X @ basis.dynamics.B
    if basis.dynamics.design.intercept:  # a quantile fit's does not centre them
        residuals -= np.average(residuals, axis=0, weights=precision + 1e-300)
    residuals *= np.sqrt(precision * rows / max(rows - basis.fit.df_model, 1))
    starts = _group_starts(len(X))
    picks = _block_counts(len(starts), _block_length(np.add.reduceat(residuals**2, starts)), count, rng)

    def sums(cells: Floats) -> Floats:
        size = -(-len(cells) // _MOST_GROUPS)
        grouped = np.pad(cells, [(0, -len(cells) % size), (0, 0)]).reshape(-1, size, k)
        return np.tensordot(picks, grouped.swapaxes(1, 2) @ grouped, axes=1)

    # The fit's own covariance counts for k rows, which keeps a draw of few distinct rows invertible.
    drawn = (sums(residuals) + k * sigma) / (sums(known) + k)
    if known.all():
        return drawn
    deviations = np.sqrt(sigma.diagonal())
    values, vectors = np.linalg.eigh(drawn / np.outer(deviations, deviations))
    least = np.linalg.eigvalsh(sigma / np.outer(deviations, deviations))[0] * k / (rows + k)
    vectors *= deviations[:, None]
    return vectors * np.maximum(values, least)[:, None] @ vectors.swapaxes(1, 2)


def _block_length(squares: Floats) -> int:
    """The power of two at which blocks of the squared residuals vary most, for their length."""
    count, centred = len(squares), squares - squares.mean(axis=0)
    totals = np.cumsum(np.vstack([centred, centred]), axis=0)
    lengths = 2 ** np.arange(int(np.log2(max(count / _FEWEST_BLOCKS, 1))) + 1)
    spreads = [np.var(totals[each : each + count] - totals[:count], axis=0) / each for each in lengths]
    return int(lengths[np.argmax(np.log(np.array(spreads) + 1e-300).sum(axis=1))])


def _block_counts(size: int, length: int, count: int, rng: np.random.Generator) -> Floats:
    """(count, size): how often each place is picked by blocks that wrap around the end."""
    blocks = max(size // length - _SPARED_BLOCKS, 1)
    firsts = rng.integers(size, size=(count, blocks))
    places = (firsts[..., None] + np.arange(length)) % size + size * np.arange(count)[:, None, None]
    return np.bincount(places.ravel(), minlength=count * size).reshape(count, size).astype(float)
