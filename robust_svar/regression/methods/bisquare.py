"""The S estimator (Rousseeuw and Yohai, 1984) and the MM estimator (Yohai, 1987).

Both use Tukey's bisquare: rho(u) = 1 - (1 - u²)³ for |u| < 1, and 1 beyond. The search for S follows fast-S
(Salibian-Barrera and Yohai, 2006).
"""

from collections.abc import Callable

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import kernel
from robust_svar.errors import SolverError
from robust_svar.regression.core.kernels import solve_grams
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.regression.methods.search import finalists

S_WIDTH = 1.54764  # deviations: a consistent scale at 50% breakdown
MM_WIDTH = 4.685061  # 95% efficiency for normal errors
_TOLERANCE = 1e-7  # on the move of any fitted value in a step, relative to the width
_MOST_STEPS = 1000


def s_estimate(sample: ScaledRows, seed: int) -> Floats:
    """Minimise the scale s that solves sum of rho(r / (1.548 s)) = (n - q) / 2. Returns row weights."""

    def assess(residuals: Floats) -> tuple[Floats, Floats]:
        widths = _widths(residuals, sample.q, sample.resolution)
        return widths, widths

    coefs = finalists(sample, _scale_criterion, 250, min(8, max(2, 20_000 // sample.n)), seed)
    return _minimise(sample, coefs, assess)


def mm_estimate(sample: ScaledRows, coefs: Floats, scale: float) -> Floats:
    """From the S fit and its scale, minimise sum of rho(r / (4.685 scale)). Returns row weights."""

    def assess(residuals: Floats) -> tuple[Floats, Floats]:
        room = _room(residuals, MM_WIDTH * scale)
        return -(room * room * room).sum(axis=1), np.full(len(residuals), MM_WIDTH * scale)

    return _minimise(sample, coefs[None], assess)


def m_scale(sample: ScaledRows, residuals: Floats) -> float:
    """The S estimator's objective."""
    return float(_widths(residuals[None], sample.q, sample.resolution)[0]) / S_WIDTH


def mm_variance(sample: ScaledRows, residuals: Floats, scale: float) -> float:
    """v such that MM's covariance is v (X'WX)^-1, with Huber's correction for small samples."""
    room = _room(residuals, MM_WIDTH * scale)
    weights, slopes = room**2, room * (5 * room - 4)
    correction = 1 + sample.q / sample.n * slopes.var() / slopes.mean() ** 2
    psi_squared = np.sum((weights * residuals) ** 2) / (sample.n - sample.q)
    return float(correction**2 * psi_squared / slopes.mean() ** 2 * weights.mean())


def _room(residuals: Floats, widths: Floats | float) -> Floats:
    """1 - u² where that is positive. Its square is the weight, and psi'(u) is room (5 room - 4)."""
    room = residuals * (1 / widths)
    np.subtract(1, np.square(room, out=room), out=room)
    return np.maximum(room, 0, out=room)


def _scale_criterion(sample: ScaledRows, residuals: Floats) -> tuple[Floats, Floats]:
    widths = _widths(residuals, sample.q, sample.resolution)
    return widths, _room(residuals, widths[:, None]) ** 2


def _widths(residuals: Floats, q: int, least: float) -> Floats:
    medians = np.partition(np.abs(residuals), residuals.shape[1] // 2)[:, residuals.shape[1] // 2]
    return _solve_widths(residuals, 2.3 * medians, (residuals.shape[1] - q) / 2, least)


@kernel
def _solve_widths(residuals: Floats, widths: Floats, target: float, least: float) -> Floats:
    """Newton's method in log width for sum of rho(r / width) = target, from the given widths, in place."""
    for fit in range(len(residuals)):
        width, reach, previous = max(widths[fit], least), 1.0, 0.0
        for _ in range(200):
            excess, slope, inverse = -target, 1e-300, 1 / width**2
            for i in range(residuals.shape[1]):
                room = max(1 - residuals[fit, i] ** 2 * inverse, 0.0)
                excess += 1 - room * room * room
                slope += 6 * room * room * (1 - room)
            if excess * previous < 0:  # it overshot; a shrinking reach rules out cycles
                reach /= 2
            step, previous = max(-reach, min(excess / slope, reach)), excess
            width = max(width * np.exp(step), least)
            if abs(step) < 1e-7 or width == least:
                break
        widths[fit] = width
    return widths


def _minimise(sample: ScaledRows, coefs: Floats, assess: Callable[[Floats], tuple[Floats, Floats]]) -> Floats:
    """Take each fit to a local minimum, and return the weights of the lowest.

    `assess` turns residuals into objectives and widths. A reweighting step never goes uphill but is slow,
    so longer ones and Newton's are tried beside it.
    """
    residuals = sample.residuals(coefs)
    objectives, widths = assess(residuals)
    coefs = sample.fit(sample.all_spanning(_room(residuals, widths[:, None]) ** 2))
    residuals = sample.residuals(coefs)
    objectives, widths = assess(residuals)
    best, lowest = coefs[0], np.inf
    for _ in range(_MOST_STEPS):
        room = _room(residuals, widths[:, None])
        plain, newton = _steps(sample, coefs, room)
        trials = np.concatenate([coefs + plain, coefs + 4 * plain, coefs + newton])
        moved = sample.residuals(trials)
        reached, trial_widths = assess(moved)
        chosen = reached.reshape(3, -1).argmin(axis=0) * len(coefs) + np.arange(len(coefs))
        change = np.max(np.abs(moved[: len(coefs)] - residuals) * room, axis=1)
        settled = (change < _TOLERANCE * widths + sample.resolution) | (reached[chosen] >= objectives)
        for fit in np.flatnonzero(settled & (objectives < lowest)):
            if objectives[fit] < lowest:
                best, lowest = room[fit] ** 2, objectives[fit]
        chosen = chosen[~settled]
        if not len(chosen):
            return sample.spanning(best)
        coefs, residuals, objectives, widths = (
            trials[chosen],
            moved[chosen],
            reached[chosen],
            trial_widths[chosen],
        )
    raise SolverError("The bisquare iteration did not settle. Use method='auto'.")


def _steps(sample: ScaledRows, coefs: Floats, room: Floats) -> tuple[Floats, Floats]:
    """The reweighting step and Newton's, which share their gradient."""
    grams = sample.grams(room**2)
    hessians = 5 * grams - 4 * sample.grams(room)
    gradients = grams[:, -1, :-1] - np.einsum("fij,fj->fi", grams[:, :-1, :-1], coefs)
    systems = np.concatenate([grams, hessians])
    systems[:, -1, :-1] = np.concatenate([gradients, gradients])
    steps = solve_grams(systems)[0]
    return steps[: len(coefs)], steps[len(coefs) :]
