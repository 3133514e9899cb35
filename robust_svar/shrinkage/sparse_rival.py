"""The marginal likelihood of an exactly sparse VAR, approximated by BIC along forward selection."""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.shrinkage.regression import Regression

MOST_TERMS = 12  # an equation that needs more is not sparse in any useful sense


def sparse_log_evidence(data: Regression, weights: Floats, lags: int) -> float:
    """For the first `lags` lags and the exogenous terms, on the same rows and weights as the dense model."""
    design, k = data.design, data.design.series
    X = np.hstack([data.X[:, : lags * k], data.terms[:, : len(design.exog_terms)]])
    counts, roots = weights.sum(axis=0), np.sqrt(weights)
    residuals, lengths = roots * data.Y, (X**2).T @ weights
    floor, basis = 1e-9 * lengths, np.empty((0, *weights.shape))
    # A term costs its own estimate, and the search for it unless it is the series' own first lag.
    costs = np.log(counts) / 2 + np.log(X.shape[1]) * (1 - np.eye(X.shape[1], k))
    evidence, added, adds = 0.0, roots * design.intercept, np.full(k, design.intercept)
    for _ in range(min(MOST_TERMS, len(X) // 4) + 1):
        added = added - np.einsum("btk,bk->tk", basis, np.einsum("btk,tk->bk", basis, added))
        added *= adds / (np.linalg.norm(added, axis=0) + 1e-300)
        basis = np.concatenate([basis, added[None]])
        residuals -= added * np.vecdot(added.T, residuals.T)
        lengths -= (X.T @ (roots * added)) ** 2
        errors = np.vecdot(residuals.T, residuals.T) + 1e-24 * counts
        explained = (X.T @ (roots * residuals)) ** 2 / np.where(lengths > floor, lengths, np.inf)
        gains = -counts / 2 * np.log(np.maximum(1 - explained / errors, 1e-14)) - costs
        best, adds = gains.argmax(axis=0), gains.max(axis=0) > 0
        total = evidence - float(counts / 2 @ np.log(errors / counts))
        if not adds.any():
            break
        added, evidence = roots * X[:, best], evidence - float(costs[best, np.arange(k)] @ adds)
    return total
