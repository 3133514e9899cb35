"""Finds the shape of a user's loss from its values. A guess counts only if it matches every probe."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems.evaluation import evaluate
from robust_svar.problems.losses.dual_form import DualForm
from robust_svar.problems.memory import remembered

_MOST_KINKS = 8
_WIDE = 1024  # series; a loss may treat only the later ones differently


class Probed(Protocol):
    """What probing needs of a loss."""

    @property
    def acts_on(self) -> str: ...

    def expression(self, r: Any) -> Any: ...


class Kinks(NamedTuple):
    """A piecewise-linear function: its value at zero, where it bends, and its slopes before, between and after."""

    at_zero: float
    places: Floats
    slopes: Floats

    def value(self, r: Floats) -> Floats:
        edges = pairwise([-np.inf, *self.places, np.inf])
        spans = [np.clip(r, low, high) - np.clip(0, low, high) for low, high in edges]
        return self.at_zero + self.slopes @ np.array(spans)


@cache
def all_probes() -> Floats:
    """From -2^100 to 2^100, and dense in the middle. Convexity pins the function between them."""
    sizes = 2.0 ** np.r_[-100:-30, -30:30:0.0625, 30:101]
    return np.r_[-sizes[::-1], 0.0, sizes]


def values_at(loss: Probed, points: Floats, columns: int, seed: int = 0) -> Floats:
    """The loss of cells with these residuals, or of rows with these norms, placed at random in a matrix."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(points))
    if loss.acts_on == "rows":
        directions = rng.standard_normal((len(points), columns))
        r = points[order, None] * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    else:
        r = np.resize(points[order], (len(points) // columns + 1, columns))
    values = np.empty(len(points))
    with np.errstate(all="ignore"):
        values[order] = np.ravel(evaluate(loss.expression, r, may_solve=False))[: len(points)]
    return values


def profile_of(loss: Probed) -> Floats | None:
    """The loss at the probes, if it is the same function of each cell, or row's norm, whatever the shape."""
    return None if loss.acts_on == "matrix" else remembered(lambda: _profile(loss), [loss])


def _profile(loss: Probed) -> Floats | None:
    probes = all_probes()
    few = np.tile(np.arange(0, len(probes), 100), _WIDE if loss.acts_on == "cells" else 1)
    try:
        values = values_at(loss, probes, 1, seed=1)
        again = np.r_[values_at(loss, probes, 7, seed=7), values_at(loss, probes[few], _WIDE)]
    except Exception:  # it is written for other shapes, or has a fault that `check` will name
        return None
    is_alike = np.allclose(np.r_[values, values[few]], again, rtol=1e-13, atol=0)
    return values if np.isfinite(values).all() and is_alike else None


def _matches(function: Callable[[Floats], Floats], values: Floats, slack: float = 0.0) -> bool:
    return bool((np.abs(function(all_probes()) - values) <= 1e-12 * (np.abs(values) + slack)).all())


def probed_form(loss: Probed) -> DualForm | None:
    """The `DualForm` that the loss equals, if there is one."""

    def learn() -> DualForm | None:
        values, probes = profile_of(loss), all_probes()
        tiny = len(probes) // 2 + 1
        if values is None or not min(values[0], values[tiny], values[-1]) > 0:
            return None
        low, high = values[[0, -1]] / probes[[0, -1]] if values[-1] < 3 * values[-2] else (-np.inf, np.inf)
        curvature = probes[tiny] ** 2 / (2 * values[tiny]) if values[tiny + 1] > 3 * values[tiny] else 0.0
        form = DualForm(float(low), float(high), float(curvature))
        return form if (curvature or high < np.inf) and _matches(form.value, values) else None

    return remembered(learn, [loss])


def probed_kinks(loss: Probed) -> Kinks | None:
    """The loss of a cell as a few straight lines, if it is that and grows on both sides."""

    def learn() -> Kinks | None:
        values, probes = profile_of(loss) if loss.acts_on == "cells" else None, all_probes()
        if values is None:
            return None
        at_zero, middle = values[len(values) // 2], np.abs(np.log2(np.abs(probes) + 1e-300)) <= 14
        r, f = probes[middle], values[middle]
        slopes = np.diff(f) / np.diff(r)
        # A line is a run of chords with one slope. A chord between two lines spans their kink.
        is_straight = np.abs(np.diff(slopes)) <= 1e-7 * np.ptp(slopes)
        first, last = (
            np.flatnonzero(np.diff(np.r_[False, is_straight, False])).reshape(-1, 2).T + np.c_[0, 1].T
        )
        lines = (f[last] - f[first]) / (r[last] - r[first])
        if (
            not 2 <= len(lines) <= _MOST_KINKS + 1
            or np.diff(lines).min() <= 0
            or not lines[0] < 0 < lines[-1]
        ):
            return None
        near = np.where(np.abs(r[first]) < np.abs(r[last]), first, last)
        kinks = Kinks(float(at_zero), -np.diff(f[near] - lines * r[near]) / np.diff(lines), lines)
        slack = abs(at_zero) + np.ptp(lines) * np.abs(kinks.places).max()
        return kinks if _matches(kinks.value, values, slack) else None

    return remembered(learn, [loss])
