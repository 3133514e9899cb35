"""The recursion of a VAR over many rows, where a step in NumPy would cost more than its arithmetic."""

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import kernel


def add_lagged(paths: Floats, coef: Floats, first: int) -> None:
    """From row `first` of each path (count, T, k) on, add coef[l]·(the row l + 1 earlier), in place."""
    lag, equation, source = (np.ascontiguousarray(each) for each in np.nonzero(coef))
    _recurse(paths, first, lag + 1, equation, source, coef[lag, equation, source])


@kernel
def _recurse(paths: Floats, first: int, lag: Ints, equation: Ints, source: Ints, value: Floats) -> None:
    for at in range(len(paths)):
        for t in range(first, paths.shape[1]):
            for entry in range(len(value)):
                if lag[entry] <= t:
                    paths[at, t, equation[entry]] += value[entry] * paths[at, t - lag[entry], source[entry]]
