"""Identification by the signs of responses (Uhlig, 2005), with zeros."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar.errors import InputError, require, require_count
from robust_svar.series import positions
from robust_svar.structural.rotations import Cone, many_rotations, one_rotation_each
from robust_svar.structural.shocks import StructuralShocks
from robust_svar.structural.triangular import check_long_run
from robust_svar.var.analysis import AnalysedVAR
from robust_svar.var.analysis.impulses import accumulated, summed_series
from robust_svar.var.analysis.inference.draws import Draws, Resampling, draw_models

_SIGNS = {"+": 1, "-": -1, "0": 0, 1: 1, -1: -1, 0: 0}
_LONG_RUN = -1  # in place of a step
_MOST_TRIES, _FEWEST_KEPT = 2_000_000, 20  # rotations of the fit: any rarer, and bands would take minutes
_PATIENCE = 10  # a drawn VAR gets this many times the tries that the fit needs on average
_MOST_ROUNDS = 20  # of drawing VARs to replace those that allow no rotation
_TYPICAL_STEPS = 12  # at least so many responses decide which rotation is the typical one


@dataclass(frozen=True, eq=False)
class Signs:
    """Shocks known by the directions in which they move some series.

        Signs({"monetary": {"rate": "+", "prices": "-", "output": 0}}, steps=6)

    Args:
        restrictions: for each shock's name, a mapping from series to "+", "-" or 0. A pair such as ("+", [4, 8])
            or (0, "long-run") says at which steps, and a list of pairs gives a series several.
        steps: a bare sign holds at steps 0 to `steps` - 1. A bare zero holds at step 0.
        cumulative: the series whose running totals are restricted, or True for all.
        draws: how many accepted draws stand behind the typical rotation and, by default, the bands.
        seed: for the typical rotation.
    """

    restrictions: Mapping[Any, Mapping[Any, Any]]
    steps: int = 1
    _: KW_ONLY
    cumulative: Any = False
    draws: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        require(
            isinstance(self.restrictions, Mapping)
            and self.restrictions
            and all(isinstance(each, Mapping) for each in self.restrictions.values()),
            'Signs takes a mapping for each shock, such as {"demand": {"output": "+", "prices": "+"}}.',
        )
        require_count(self.steps, "steps")
        Resampling(self.draws, self.seed)

    def identify(self, model: AnalysedVAR) -> SignedShocks:
        return SignedShocks(model, self)


class _Restriction(NamedTuple):
    series: int
    step: int
    sign: int


class SignedShocks(StructuralShocks):
    """The shocks that `Signs` identifies. Many rotations obey the signs, so results have bands by default.

    The impact, lines, shares and history all come from one rotation of the fit: the one whose responses are
    closest to their medians (Fry and Pagan, 2011).

    Attributes:
        acceptance: the share of random rotations of the fit that obey the signs.
    """

    kind = "sign-restricted"

    def __init__(self, model: AnalysedVAR, scheme: Signs) -> None:
        super().__init__(model, list(scheme.restrictions))
        self._default_draws, self._summed = scheme.draws, summed_series(scheme.cumulative, self.columns)
        self._restrictions = [
            _read(name, given, scheme.steps, self.columns) for name, given in scheme.restrictions.items()
        ]
        steps = [each.step for shock in self._restrictions for each in shock]
        self._steps, self._has_long_run = max(*steps, 0) + 1, _LONG_RUN in steps
        if self._has_long_run:
            check_long_run(model)
        zeros = np.array([sum(each.sign == 0 for each in shock) for shock in self._restrictions])
        self._order, k = np.argsort(-zeros, kind="stable"), len(self.columns)
        require(len(zeros) <= k, f"{k} series have at most {k} shocks, not {len(zeros)}.")
        for place, at in enumerate(self._order):
            require(
                zeros[at] < k - place,
                f"Shock {self.names[at]!r} has {zeros[at]} zeros, and can have at most {k - place - 1}: the shock "
                f"with the most may have {k - 1}, the next {k - 2}, and so on.",
            )
        self._latest: tuple[Resampling, Draws, Floats] | None = None
        self._impact = self._typical_impact(scheme.draws, np.random.default_rng(scheme.seed))

    def _typical_impact(self, count: int, rng: np.random.Generator) -> Floats:
        rotations, self.acceptance = many_rotations(self._cones(self._fit), count, _MOST_TRIES, rng)
        require(
            len(rotations) >= _FEWEST_KEPT,
            f"{len(rotations)} of {_MOST_TRIES:,} rotations obey the signs, so the fit all but rules them out. "
            "Use fewer restrictions or steps.",
        )
        impacts, distance = self._rotated(self._fit, rotations), np.zeros(len(rotations))
        for term in accumulated(self._fit.responses(impacts), self._summed, max(self._steps, _TYPICAL_STEPS)):
            distance += np.sum(
                ((term - np.median(term, axis=0)) / (term.std(axis=0) + 1e-9)) ** 2, axis=(1, 2)
            )
        return impacts[distance.argmin()]

    def _draws(self, plan: Resampling) -> tuple[Draws, Floats]:
        """Each drawn VAR gets one rotation. One that allows none is replaced."""
        if self._latest is not None and self._latest[0] == plan:
            return self._latest[1:]
        rng, lacking, batches, impacts = np.random.default_rng([plan.seed, 1]), plan.draws, [], []
        for _ in range(_MOST_ROUNDS):
            draws = draw_models(self._basis, replace(plan, seed=int(rng.integers(2**62))))
            rotations, found = one_rotation_each(self._cones(draws), int(_PATIENCE / self.acceptance), rng)
            wanted = np.flatnonzero(found)[:lacking]
            batches.append(draws.take(wanted))
            impacts.append(self._rotated(batches[-1], rotations[wanted]))
            lacking -= len(wanted)
            if not lacking:
                self._latest = plan, Draws.joined(batches), np.concatenate(impacts)
                return self._latest[1:]
        raise InputError(
            f"Fewer than one in {_MOST_ROUNDS} of the VARs that the data allow can obey the signs, so there are no "
            "bands. Use fewer restrictions or steps, or draws=0."
        )

    def _rotated(self, draws: Draws, rotations: Floats) -> Floats:
        return (np.linalg.cholesky(draws.sigma) @ rotations)[..., np.argsort(self._order)]

    def _cones(self, draws: Draws) -> list[Cone]:
        root = np.linalg.cholesky(draws.sigma)
        check_cells(root.size * self._steps, "The restricted responses", "Use fewer draws or steps.")
        terms = list(accumulated(draws.responses(root), self._summed, self._steps))
        if self._has_long_run:
            terms.append(draws.long_run() @ root)

        def rows(restrictions: list[_Restriction]) -> Floats:
            found = [terms[step][:, series] * (sign or 1) for series, step, sign in restrictions]
            return np.stack(found, axis=1) if found else root[:, :0]

        shocks = [self._restrictions[at] for at in self._order]
        return [
            Cone.of(
                rows([each for each in shock if not each.sign]), rows([each for each in shock if each.sign])
            )
            for shock in shocks
        ]

    def __repr__(self) -> str:
        share = f"{100 * self.acceptance:.3g}%"
        return f"{super().__repr__()}\nThis is a typical one of the {share} of rotations that obey the signs."


def _read(shock: Any, given: Mapping[Any, Any], steps: int, columns: pd.Index) -> list[_Restriction]:
    """One shock's restrictions. A zero overrides a sign at the same step."""
    found: dict[tuple[int, int], int] = {}
    for series, rules in given.items():
        (at,) = positions([series], columns)
        for sign, step in _signs_and_steps(rules, steps, f"{series!r} in shock {shock!r}"):
            before = found.get((at, step), sign)
            require(
                before * sign >= 0, f"Shock {shock!r} cannot both raise and lower {series!r} at one step."
            )
            found[at, step] = sign * abs(before)
    require(any(found.values()), f"Shock {shock!r} needs a sign, or it could not be told from its opposite.")
    return [_Restriction(*place, sign) for place, sign in found.items()]


def _signs_and_steps(rules: Any, steps: int, what: str) -> Iterator[tuple[int, int]]:
    for rule in rules if isinstance(rules, list) else [rules]:
        sign, when = rule if isinstance(rule, tuple) and len(rule) == 2 else (rule, None)
        require(
            np.isscalar(sign) and sign in _SIGNS,
            f'The restriction of {what} must be "+", "-" or 0, or a pair such as ("+", [0, 1]), not {rule!r}.',
        )
        if when is None:
            when = range(steps if _SIGNS[sign] else 1)
        for step in np.ravel(when).tolist():
            if step != "long-run":
                require_count(step, f'A step of {what}, unless it is "long-run",', least=0)
            yield _SIGNS[sign], _LONG_RUN if step == "long-run" else step
