"""How many lags inference needs. A penalised fit can afford far more of them than tests and bands can."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from robust_svar._base.arrays import Mask
from robust_svar.var.analysis.inference.equations import Equations

_LONE_LINK = 0.01  # the chance that noise in any one coefficient lengthens the order


def cross_order(equations: Equations, allowed: Mask, penalty: float) -> int:
    """The last lag at which the series help to predict each other, given all their own lags.

    It is the choice of an information criterion with this `penalty` a coefficient, or the lag of any one
    coefficient beyond that which is too large to be chance.
    """
    lags = int(equations.lag[allowed].max())
    if lags == 1 or equations.series == 1:
        return lags
    found_lags, squares, order = [], [], 1
    for at in range(equations.series):
        free, cross = equations.free(at, allowed), equations.lag * (equations.source != at)
        columns = np.flatnonzero(free)[np.argsort(cross[free], kind="stable")]
        both = np.column_stack([equations.X[:, columns], equations.Y[:, at]])
        both *= np.sqrt(equations.weights[:, at, None])
        gram = both.T @ both
        # The factor's last row holds what each regressor explains beyond those before it, and then the rest.
        parts = np.linalg.cholesky(gram + np.diag(1e-10 * gram.diagonal() + 1e-300))[-1] ** 2
        df_resid = max(np.count_nonzero(equations.weights[:, at]) - len(columns), 1)
        found_lags.append(cross[columns])
        squares.append(parts[:-1] * df_resid / parts[-1])
    lag, square = np.concatenate(found_lags), np.concatenate(squares)
    gains = np.bincount(lag, square - penalty, minlength=lags + 1)
    order += int(np.argmax(np.r_[0.0, np.cumsum(gains[2:])]))
    beyond = lag > order
    bar = ndtri(_LONE_LINK / 2 / max(int(beyond.sum()), 1)) ** 2
    return int(lag[beyond & (square > bar)].max(initial=order))
