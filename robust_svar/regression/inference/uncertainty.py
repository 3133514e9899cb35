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

_BATCH_CELLS = 1_000_000


class FTest(NamedTuple):
    """The statistic has the F distribution with `df` degrees of freedom if the hypothesis is true."""

    statistic: float
    p_value: float
    df: tuple[int, float]


@dataclass(frozen=True, eq=False)
class JointRegion:
    """The ellipsoid of all beta with (beta - centre)' V^-1 (beta - centre) <= k F(k, df; 1 - alpha).

    V = root root' is the covariance of the k coefficients called `names`, times Hotelling's factor if it
    is a jackknife.
    """

    names: tuple[str, ...]
    centre: Floats
    root: Floats
    df: float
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
    A jackknife also has the `influence`, (q, units), of each independent unit. Few of them may carry a
    coefficient, so `df` is then only an upper limit.
    """

    coefs: Floats
    root: Floats
    df: int
    sigma: float
    influence: Floats | None = None

    @property
    def stderr(self) -> Floats:
        return np.linalg.norm(self.root, axis=1)

    @property
    def t_values(self) -> Floats:
        return self.coefs / self.stderr

    @property
    def p_values(self) -> Floats:
        return 2 * special.stdtr(self._dfs(np.eye(len(self.coefs))), -np.abs(self.t_values))

    def around(self, coefs: Floats) -> "Uncertainty":
        """The same for a less efficient estimate: the covariance grows by the outer product of the gap."""
        return replace(self, coefs=coefs, root=np.column_stack([self.root, coefs - self.coefs]))

    def intervals(self, alpha: float) -> Floats:
        """(q, 2): lower and upper ends."""
        margins = self.stderr * t_quantile(self._dfs(np.eye(len(self.coefs))), alpha)
        return self.coefs[:, None] + np.outer(margins, [-1, 1])

    def plane_errors(self, X: Floats) -> Floats:
        """The standard error of the plane at each row."""
        return np.linalg.norm(self.root[0] + X @ self.root[1:], axis=1)

    def plane_margins(self, X: Floats, alpha: float) -> Floats:
        """Half the width of the interval for each row's mean response."""
        return t_quantile(self._dfs(np.column_stack([np.ones(len(X)), X])), alpha) * self.plane_errors(X)

    def region(self, positions: list[int], names: list[str], alpha: float) -> JointRegion:
        """The joint region of the coefficients at these positions."""
        _check_alpha(alpha)
        root, df = np.linalg.qr(self.root[positions].T).R.T, float(self.df)
        if self.influence is not None:
            k, wishart_df = len(positions), self._wishart_df(self.influence[positions])
            df = wishart_df - k + 1
            root = root * np.sqrt(wishart_df / df)
        return JointRegion(tuple(names[at] for at in positions), self.coefs[positions], root, df, alpha)

    def _dfs(self, contrasts: Floats) -> Floats | int:
        """Each contrast's degrees of freedom, from how much its units' variances differ (Pan and Wall, 2002)."""
        if self.influence is None:
            return self.df
        units = self.influence.shape[1]
        concentrations = []
        for batch in np.array_split(contrasts, 1 + len(contrasts) * units // _BATCH_CELLS):
            squares = np.square(batch @ self.influence)
            shares = squares / np.maximum(squares.sum(axis=1, keepdims=True), np.finfo(float).tiny)
            concentrations.append(np.einsum("ij,ij->i", shares, shares))
        return 2 / np.maximum(np.concatenate(concentrations) - 1 / units, 2 / self.df)

    def _wishart_df(self, influence: Floats) -> float:
        """The same for k coefficients at once, as in the Hotelling test of Pustejovsky and Tipton (2018)."""
        k, units = influence.shape
        _, singular, white = np.linalg.svd(influence / np.linalg.norm(influence, axis=1)[:, None], False)
        require(
            k <= self.df and singular[-1] > 1e-13,
            f"A joint test of these {k} coefficients needs more independent rows, clusters or cosines than "
            f"the {units} that there are. Test fewer at a time.",
        )
        leverages = np.einsum("ij,ij->j", white, white)
        return float(k * (k + 1) / max(leverages @ leverages - k / units, k * (k + 1) / self.df))


def t_quantile(df: Floats | int, alpha: float) -> Floats:
    """Half the width of a t interval of level 1 - alpha, in standard errors."""
    _check_alpha(alpha)
    return -special.stdtrit(df, alpha / 2)


def _check_alpha(alpha: Any) -> None:
    valid = isinstance(alpha, Real) and 0 < float(alpha) < 1
    require(valid, f"alpha must lie between 0 and 1, such as 0.05 for 95% intervals, not {alpha!r}.")
