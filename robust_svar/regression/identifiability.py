"""Refusing data that cannot determine the coefficients, with the cause named."""

import numpy as np

from robust_svar.errors import InputError, require
from robust_svar.regression.core.kernels import SINGULAR, solve_grams
from robust_svar.regression.core.sample import ScaledRows


def require_rows(n: int, q: int, method: str) -> None:
    """Methods built on the median residual need 2q rows; with fewer, an exact fit to any q would be best."""
    needed = q + 1 if method == "auto" else 2 * q
    other = " or method='auto'" if n > q else ""
    require(
        n >= needed,
        f"Method {method!r} needs at least {needed} rows for {q} coefficients, and X has {n} "
        f"(n_samples={n}). Use fewer columns{other}, or ConvexRegression with a penalty.",
    )


def require_independent(sample: ScaledRows, names: list[str]) -> None:
    """Refuse a constant column, or one that is a combination of others."""
    X = sample.rows[:, :-1]
    # Rows count equally, or one wild row would make its columns look collinear.
    weights = 1 / np.einsum("ij,ij->i", X, X)
    (gram,) = grams = sample.grams(weights)
    sizes, factor = np.diag(gram).copy(), grams.copy()
    solve_grams(factor)
    dependent = np.flatnonzero(np.diag(factor[0])[:-1] ** 2 <= 10 * SINGULAR * (sizes[:-1] + 1))
    if not len(dependent):
        return
    column = dependent[0]
    shares = np.abs(np.linalg.solve(gram[:column, :column], gram[:column, column])) * np.sqrt(sizes[:column])
    others = [repr(names[j - 1]) for j in range(1, column) if shares[j] > 1e-4 * np.sqrt(sizes[column])]
    name = repr(names[column - 1])
    if not others:
        raise InputError(f"Column {name} is constant, and the model already has an intercept. Drop it.")
    raise InputError(f"Column {name} is collinear with {', '.join(others)}. Drop one of them.")
