"""The residual covariance, the whitener made from it, and the scale that Huber's loss needs."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import robust_scale
from robust_svar.drivers.precision import GraphicalLasso
from robust_svar.drivers.sample import Sample

Whitener: TypeAlias = Literal["full", "diagonal", "robust"] | GraphicalLasso

# An equation that fits exactly must not outweigh the others without end.
_LEAST_VARIANCE = 1e-6
_BIWEIGHT = 4.685  # robust deviations, beyond which a residual has no say in a correlation


def residual_covariance(sample: Sample, coef: Floats, df_model: float) -> Floats:
    """The residuals' weighted cross-products over (rows - df_model), for `df_model` coefficients an equation."""
    problem = sample.problem
    residuals = problem.Y - problem.X @ coef
    if not problem.loss.is_symmetric(problem.shape[1]):
        residuals[: sample.length] -= sample.residuals(coef).mean(axis=0)
    residuals *= np.sqrt(problem.weighted(np.ones((len(residuals), 1))))
    df_resid = np.maximum(sample.counts - df_model, 1.0)
    return _floored(sample, residuals.T @ residuals / np.sqrt(np.outer(df_resid, df_resid)), 1e-14)


def robust_covariance(residuals: Floats) -> Floats:
    """Each series' robust scale, with the correlations of Tukey's biweight scores, which outliers cannot set."""
    scales = np.array([residual_scale(each[:, None]) for each in residuals.T])
    scores = residuals * np.maximum(1 - (residuals / (_BIWEIGHT * scales)) ** 2, 0) ** 2
    scores *= scales / np.maximum(np.linalg.norm(scores, axis=0), 1e-300)
    sigma = scores.T @ scores
    np.fill_diagonal(sigma, scales**2)
    return sigma


def _floored(sample: Sample, sigma: Floats, share: float) -> Floats:
    """No variance below this share of its response's mean square, or of one."""
    squares = sample.problem.moments.diagonal()[sample.problem.shape[0] :] / sample.rows
    floor = share * np.where(squares > 0, np.minimum(squares, 1.0), 1.0)
    np.fill_diagonal(sigma, np.maximum(sigma.diagonal(), floor))
    return sigma


def shrink_covariance(sigma: Floats, rows: float, floor: float = 0.01, rows_a_series: float = 10) -> Floats:
    """Shrink the correlations toward zero, where rows are few or the matrix is near singular.

    With under `rows_a_series` rows a series, the share of the squared correlations that is sampling noise is
    taken off (Schäfer and Strimmer, 2005). Then the smallest eigenvalue of the correlation matrix is raised to `floor`.
    """
    k, deviations = len(sigma), np.sqrt(sigma.diagonal())
    correlation = sigma / deviations / deviations[:, None]
    kept = 1.0
    if k > 1 and rows < rows_a_series * k:
        squares = correlation[~np.eye(k, dtype=bool)] ** 2
        kept = max(1 - np.sum((1 - squares) ** 2) / max(rows * squares.sum(), 1e-300), 0.0)
    smallest = np.linalg.eigvalsh(correlation)[0]
    if smallest < floor:
        kept = min(kept, (1 - floor) / (1 - smallest))
    return sigma if kept == 1 else kept * sigma + (1 - kept) * np.diag(sigma.diagonal())


def inverse_root(sigma: Floats) -> Floats:
    """The symmetric W with W·sigma·W = I."""
    values, vectors = np.linalg.eigh(sigma)
    return vectors / np.sqrt(np.maximum(values, 1e-17 * values[-1])) @ vectors.T


def residual_scale(residuals: Floats) -> float:
    """The median over series of each one's median absolute residual, over 0.6745; one for normal noise."""
    scale, mean = float(np.median(robust_scale(residuals))), float(np.abs(residuals).mean())
    return scale if scale > 1e-6 * mean else mean or 1.0  # or most residuals are tied at zero


def whiten(
    sample: Sample, coef: Floats, df_model: float, correlated: bool = True, kind: Whitener = "full"
) -> Sample:
    """The sample with the whitener that these coefficients call for, and its loss tuned to their residuals.

    The whitener is Sigma^(-1/2), divided by the robust scale if the loss has a scale. Sigma is diagonal with cell
    weights or an asymmetric loss, since a weight or a quantile of mixed residuals would be no series' own.
    Without `correlated` it holds each series' own robust variance and no more. A loss that is not convex
    always gets the robust covariance.
    """
    problem = sample.problem
    # Outliers inflate the plain covariance, which would hide them from a loss that is meant to reject them.
    if kind == "robust" or not correlated or not problem.loss.is_convex:
        sigma = robust_covariance(sample.residuals(coef))
    else:
        sigma = residual_covariance(sample, coef, df_model)
    sigma = _floored(sample, sigma, _LEAST_VARIANCE)
    mixes = correlated and problem.cell_weights is None and problem.loss.is_symmetric(len(sigma))
    df_resid = sample.rows - df_model
    if not mixes or kind == "diagonal":
        sigma = np.diag(sigma.diagonal())
    elif isinstance(kind, GraphicalLasso):
        sigma = np.linalg.inv(kind.precision(shrink_covariance(sigma, df_resid, rows_a_series=0), df_resid))
    else:
        sigma = shrink_covariance(sigma, df_resid)
    whitener, loss = inverse_root(sigma), sample.problem.loss
    if loss.needs_tuning or loss.has_scale:
        whitened = sample.residuals(coef) @ whitener
        # An exact fit has residuals of rounding error, which would make the whitener as good as infinite.
        is_exact = np.mean(whitened**2) < _LEAST_VARIANCE
        scale = 1.0 if is_exact else residual_scale(whitened)
        whitener = whitener / scale
        if loss.needs_tuning:
            return sample.replace(whitener=whitener, loss=loss.tuned(whitened / scale))
    return sample.replace(whitener=whitener)


def whitener_change(old: Sample, new: Sample) -> float:
    """The largest relative change in the whitened residuals."""
    ratio = np.linalg.solve(old.problem.W, new.problem.W)
    return float(np.abs(ratio - np.eye(len(ratio))).max())
