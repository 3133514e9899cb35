"""The table of flagged cells."""

from __future__ import annotations

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Mask
from robust_svar.cleaning.kernels.account import KEPT
from robust_svar.cleaning.smoother import Smoother
from robust_svar.series import Panel


def shock_scores(smoother: Smoother) -> Floats:
    """Each shock in deviations of the ordinary noise, and zero elsewhere.

    In a row that is weighted down, the shocks are the cells past three deviations, and the largest one.
    """
    account, sigma = smoother.account, smoother.beliefs.dynamics.sigma
    sizes = np.where(account.status == KEPT, account.innovation / np.sqrt(sigma.diagonal()), 0.0)
    large = np.abs(sizes) >= np.minimum(np.abs(sizes).max(axis=1, keepdims=True), 3.0)
    return np.where(large & (account.weight < 1)[:, None], sizes, 0.0)


def flag_table(panel: Panel, cleaned: Floats, errors: Mask, scores: Floats) -> pd.DataFrame:
    """One row a flagged cell. A shock is kept, so its repaired value is the observed one."""
    at = np.nonzero(errors | (scores != 0))
    return pd.DataFrame(
        {
            "time": panel.index[at[0]],
            "series": panel.columns[at[1]],
            "observed": panel.values[at],
            "repaired": cleaned[at],
            "score": scores[at],
            "kind": np.where(errors[at], "error", "shock"),
        }
    )
