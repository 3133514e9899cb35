"""Covariances that do not assume one variance, each as a sum over independent units of their influence on the fit.

- Rows: the change in the coefficients when a row is deleted, which gives HC3 (MacKinnon and White, 1985).
- Clusters: the change when a cluster is deleted, which gives CR3 (Bell and McCaffrey, 2002).
- Time series: the rows' influences projected on the slowest cosines, which gives the equal-weighted cosine
  estimator (Lazarus, Lewis, Stock and Watson, 2018).
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft, linalg

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.regression.inference.uncertainty import Uncertainty

_ALONE = 1e-8  # a unit whose leverage is this close to 1 determines a coefficient by itself


def jackknife(
    sample: ScaledRows,
    kept: Mask,
    rivals: Sequence[Mask],
    clusters: Ints | None = None,
    cosines: int | None = None,
) -> Uncertainty:
    """The uncertainty of least squares on the `kept` rows, wide enough for the fit on each of the `rivals` too."""

    def influence_of(rows: Mask) -> tuple[Floats, Floats]:
        if clusters is not None:
            return _cluster_influence(sample, rows, clusters[rows])
        coefs, influence = row_influence(sample, rows)
        return coefs, influence if cosines is None else _on_cosines(influence, rows, cosines)

    coefs, influence = influence_of(kept)
    root = np.transpose(np.linalg.qr(influence, mode="r"))
    for rival in rivals:
        rival_coefs, rival_influence = influence_of(sample.spanning(rival) > 0)
        root = _envelope(root, np.vstack([rival_influence, rival_coefs - coefs]).T)
    residual_df = int(kept.sum()) - sample.q
    sigma = np.linalg.norm(sample.residuals(coefs)[kept]) / np.sqrt(residual_df) * sample.scale[-1]
    df = min(residual_df, cosines or len(influence) - 1)
    influence = sample.in_data_units(influence.T)
    return Uncertainty(
        sample.coefs_in_data_units(coefs), sample.in_data_units(root), df, float(sigma), influence
    )


def default_cosines(n: int) -> int:
    """The rule of Lazarus, Lewis, Stock and Watson for the best trade of a test's size against its power."""
    return max(1, int(0.4 * n ** (2 / 3)))


def row_influence(sample: ScaledRows, kept: Mask) -> tuple[Floats, Floats]:
    """The coefficients, and (kept rows, q): how much of them each row is responsible for."""
    coefs, root, basis, residuals = _orthogonal_fit(sample, kept)
    room = 1 - np.einsum("ij,ij->i", basis, basis)
    # The only row of a category is fitted exactly, and is taken to be as noisy as the others.
    errors = np.full(len(room), np.linalg.norm(residuals) / np.sqrt(max(len(room) - sample.q, 1)))
    np.divide(residuals, room, out=errors, where=room > _ALONE)
    # Rounding error bounds the certainty, where a group's responses are all the same.
    errors = np.copysign(np.maximum(np.abs(errors), sample.resolution), errors)
    return coefs, (basis * errors[:, None]) @ root.T


def _orthogonal_fit(sample: ScaledRows, kept: Mask) -> tuple[Floats, Floats, Floats, Floats]:
    """Coefficients, a root of (X'X)^-1, the orthonormal columns X root, and the residuals."""
    coefs, root, _ = sample.accurate_fit(kept.astype(float))
    return coefs, root, sample.rows[kept, :-1] @ root, sample.residuals(coefs)[kept]


def _cluster_influence(sample: ScaledRows, kept: Mask, clusters: Ints) -> tuple[Floats, Floats]:
    """With U a cluster's rows of the basis, deleting it moves the fit by root (I - U'U)^+ U' residuals."""
    coefs, root, basis, residuals = _orthogonal_fit(sample, kept)
    sizes = np.bincount(clusters)[clusters]
    order, pieces = np.lexsort([clusters, sizes]), []
    for size in np.unique(sizes):
        rows = order[sizes[order] == size].reshape(-1, size)
        left, singular, right = np.linalg.svd(basis[rows], full_matrices=False)
        room = 1 - singular**2
        gains = np.divide(singular, room, out=np.zeros_like(room), where=room > _ALONE)
        pieces.append(np.einsum("gk,gkq->gq", np.einsum("gr,grk->gk", residuals[rows], left) * gains, right))
    return coefs, np.concatenate(pieces) @ root.T


def _on_cosines(influence: Floats, kept: Mask, cosines: int) -> Floats:
    """Outliers keep their places in time, with no influence."""
    series = np.zeros((len(kept), influence.shape[1]))
    series[kept] = influence
    return fft.dct(series, axis=0, norm="ortho")[1 : cosines + 1] * np.sqrt(len(kept) / cosines)


def _envelope(first: Floats, second: Floats) -> Floats:
    """From roots of two covariances, a root of the larger of them along each of their common axes."""
    left, singular, right = linalg.svd(np.hstack([first, second]), full_matrices=False)
    own = right[:, : first.shape[1]]
    shares, axes = np.linalg.eigh(own @ own.T)
    return (left * singular) @ axes * np.sqrt(np.maximum(shares, 1 - shares))
