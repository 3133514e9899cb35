"""Tests, intervals and regions from an estimate and its covariance."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from robust_svar._base.arrays import Floats
from robust_svar._base.stored import stored
from robust_svar.errors import require


class FTest(NamedTuple):
    """The statistic has the F distribution with `df` degrees of freedom if the hypothesis is true."""

    statistic: float
    p_value: float
    df: tuple[int, int]


@dataclass(frozen=True, eq=False)
class JointRegion:
    """The ellipsoid of all beta with (beta - centre)' V^-1 (beta - centre) <= k F(k, df; 1 - alpha).

    V = root root' is the covariance of the k coefficients called `names`.
    """

    names: tuple[str, ...]
    centre: Floats
    root: Floats
    df: int
    alpha: float

    def f_test(self, beta: Any) -> FTest:
        """Test that the coefficients equal `beta`. A Series is matched by name."""
        k = len(self.centre)
        if isinstance(beta, pd.Series) and set(beta.index) == set(self.names):
            beta = beta[list(self.names)]
        beta = np.asarray(beta, dtype=float)
        valid = beta.shape == (k,) and np.isfinite(beta).all()
        require(valid, f"beta must be {k} finite numbers, for {', '.join(self.names)}.")
        white = np.linalg.solve(self.root, beta - self.centre)
        statistic = float(white @ white / k)
        return FTest(statistic, float(special.fdtrc(k, self.df, statistic)), (k, self.df))

    def contains(self, beta: Any) -> bool:
        """Whether `beta` lies in the region."""
        return self.f_test(beta).p_value >= self.alpha

    def outline(self, points: int = 200) -> Floats:
        """Points, (points, 2), on the boundary of a region of two coefficients."""
        require(len(self.centre) == 2, f"An outline needs two coefficients, not {len(self.centre)}.")
        angles = np.linspace(0, 2 * np.pi, points)
        radius = np.sqrt(2 * special.fdtri(2, self.df, 1 - self.alpha))
        return self.centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ self.root.T


@stored("coefficient covariance")
@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Coefficients, intercept first, with covariance root root' and the noise's deviation `sigma`.

    The root keeps full precision where the covariance would lose it, as for a column far from zero.
    """

    coefs: Floats
    root: Floats
    df: int
    sigma: float

    @property
    def stderr(self) -> Floats:
        return np.linalg.norm(self.root, axis=1)

    @property
    def t_values(self) -> Floats:
        return self.coefs / self.stderr

    @property
    def p_values(self) -> Floats:
        return 2 * special.stdtr(self.df, -np.abs(self.t_values))

    def around(self, coefs: Floats) -> "Uncertainty":
        """The same for a less efficient estimate: the covariance grows by the outer product of the gap."""
        return replace(self, coefs=coefs, root=np.column_stack([self.root, coefs - self.coefs]))

    def intervals(self, alpha: float) -> Floats:
        """(q, 2): lower and upper ends."""
        return self.coefs[:, None] + np.outer(self.stderr, [-1, 1]) * self._quantile(alpha)

    def prediction_margins(self, X: Floats, alpha: float, noise: bool) -> Floats:
        """Half the width of the interval for each row's mean response, or with `noise` for a new response."""
        variance = np.square(self.root[0] + X @ self.root[1:]).sum(axis=1)
        return self._quantile(alpha) * np.sqrt(variance + noise * self.sigma**2)

    def region(self, positions: list[int], names: list[str], alpha: float) -> JointRegion:
        """The joint region of the coefficients at these positions."""
        _check_alpha(alpha)
        root = np.linalg.qr(self.root[positions].T).R.T
        return JointRegion(tuple(names[at] for at in positions), self.coefs[positions], root, self.df, alpha)

    def _quantile(self, alpha: float) -> float:
        _check_alpha(alpha)
        return float(-special.stdtrit(self.df, alpha / 2))


def _check_alpha(alpha: Any) -> None:
    valid = isinstance(alpha, Real) and 0 < float(alpha) < 1
    require(valid, f"alpha must lie between 0 and 1, such as 0.05 for 95% intervals, not {alpha!r}.")
