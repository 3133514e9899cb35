"""The second moments of all windows, and least squares from them. No window is ever written out."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, linalg

from robust_svar._base.arrays import Floats
from robust_svar.forecasters.windows.cutting import Windows
from robust_svar.forecasters.windows.features import Features

PIECE = 32_768  # windows in one transform: long series then cost linear time and stay in cache


@dataclass(frozen=True, eq=False)
class WindowMoments:
    """X'X, X'Y and the diagonal of Y'Y over `count` windows."""

    xx: Floats
    xy: Floats
    yy: Floats
    count: int

    def squared_error(self, coef: Floats) -> float:
        """‖Y - X B‖²."""
        return float(self.yy.sum() + np.vdot(coef, self.xx @ coef - 2 * self.xy))


def window_moments(windows: Windows, features: Features) -> WindowMoments:
    both = features.rows(features.rows(_raw_gram(windows, features)).T)
    m = features.columns
    return WindowMoments(both[:m, :m].copy(), both[:m, m:].copy(), np.diag(both)[m:].copy(), len(windows))


def _raw_gram(windows: Windows, features: Features) -> Floats:
    """The weighted Gram matrix G of the rows [window, extras].

    Its first row and the extras' rows are correlations with the series. The rest follows down the diagonals:
    G[i+1, j+1] is G[i, j] plus one product wherever the weight changes, as it does at both ends of a run.
    """
    width = windows.width
    gram = np.zeros((width + features.extras,) * 2)
    edges, falls = [], []
    for at, run in enumerate(windows.runs):
        weights = np.ones(len(run) - width + 1) if windows.weights is None else windows.weights[at]
        for start in range(0, len(weights), PIECE):
            piece = run[start : start + PIECE + width - 1]
            extras, size = features.extras_along(piece), fft.next_fast_len(len(piece), real=True)
            leading = np.vstack([piece[: extras.shape[1]], extras]) * weights[start : start + PIECE]
            correlations = fft.irfft(fft.rfft(leading, size).conj() * fft.rfft(piece, size), size)[:, :width]
            gram[0, :width] += correlations[0]
            gram[width:, :width] += correlations[1:]
            gram[width:, width:] += leading[1:] @ extras.T
        changes = [0, *np.flatnonzero(weights[1:] != weights[:-1]) + 1]
        edges += [run[first : first + width - 1] for first in (*changes, len(weights))]
        falls += [-weights[0], *np.diff(-weights[changes]), weights[-1]]
    change = (np.transpose(edges) * falls) @ np.array(edges)
    gram[:, 0] = np.concatenate([gram[0, :width], gram[width:, 0]])
    gram[:width, width:] = gram[width:, :width].T
    for i in range(1, width):
        np.add(gram[i - 1, : width - 1], change[i - 1], out=gram[i, 1:width])
    return gram


class Spectrum:
    """One eigendecomposition of X'X, which serves every ridge strength and every right-hand side.

    With B = `axes` @ theta, ‖X B‖² is the sum of `values`·theta², and the ridge penalty is the sum of
    theta² over the `penalised` rows. An intercept, X's last column, is the one row that is not penalised.
    """

    def __init__(self, xx: Floats, intercept: bool) -> None:
        m = len(xx) - intercept
        means = xx[m:, :m] / xx[-1, -1]  # one row, or none
        values, vectors = linalg.eigh(xx[:m, :m] - means.T @ xx[m:, :m], driver="evd", check_finite=False)
        kept = values > 1e-13 * max(values[-1], xx[-1, -1], 1.0)  # below this lies rounding error
        values, vectors = values[kept], vectors[:, kept]
        self.values = np.concatenate([values, np.diag(xx)[m:]])
        self.penalised = np.arange(len(self.values)) < len(values)
        self.axes = linalg.block_diag(vectors, np.eye(len(xx) - m))
        self.axes[m:, : len(values)] = -means @ vectors
        self.xx = xx

    def ridge(self, xy: Floats, lam: float | Floats) -> Floats:
        """The B that minimises ‖Y - X B‖² + lam·‖B‖². `lam` may have one value for each column."""
        return self.axes @ (self.axes.T @ xy / (self.values[:, None] + self.penalised[:, None] * lam))

    def ridge_errors(self, xy: Floats, lams: Floats, held_out: WindowMoments) -> Floats:
        """The squared error on other windows at each strength, at a cost of m² a strength."""
        rotated = self.axes.T @ xy
        shrink = 1 / (self.values + self.penalised * lams[:, None])
        quadratic = (self.axes.T @ held_out.xx @ self.axes) * (rotated @ rotated.T)
        linear = np.sum(rotated * (self.axes.T @ held_out.xy), axis=1)
        return held_out.yy.sum() + np.sum((shrink @ quadratic - 2 * linear) * shrink, axis=1)

    def few_rows(self, xy: Floats, yy: Floats) -> tuple[Floats, Floats]:
        """X and Y of at most m + 1 rows with these moments: the same problem, for a squared loss."""
        unit = self.axes / np.sqrt(self.values)
        X, Y = unit.T @ self.xx, unit.T @ xy
        unexplained = np.sqrt(np.maximum(yy - np.sum(Y**2, axis=0), 0))
        return np.vstack([X, np.zeros(len(xy))]), np.vstack([Y, unexplained])
