"""How innovations spread through a VAR. Every function also takes a stack of VARs, on leading axes.

Orthogonal impulses are Sims's (1980), and generalised ones Pesaran and Shin's (1998).
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Literal, TypeAlias

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require, require_choice

Impulse: TypeAlias = Literal["plain", "orthogonal", "generalised"]

_POWER_ROUNDS, _STEPS_A_ROUND = 10, 10  # to settle, and as many again to measure


def moving_average(lag_rows: Floats, impact: Floats | None = None) -> Iterator[Floats]:
    """Psi_0·impact, Psi_1·impact, ..., where Psi_0 = I and Psi_h is the sum over l of A_l·Psi_(h-l).

    `lag_rows` is the lags' block of B, (..., lags·k, k).
    """
    k, side_by_side = lag_rows.shape[-1], np.swapaxes(lag_rows, -1, -2)
    latest = np.eye(k) if impact is None else impact
    recent = latest = latest + np.zeros((*lag_rows.shape[:-2], 1, 1))
    older = lag_rows.shape[-2] - k
    while True:
        yield latest
        latest = side_by_side[..., : recent.shape[-2]] @ recent
        recent = np.concatenate([latest, recent[..., :older, :]], axis=-2) if older else latest


def responses(lag_rows: Floats, count: int, impact: Floats | None = None) -> Floats:
    """The first `count` terms of `moving_average`, on a new first axis."""
    return np.array(list(islice(moving_average(lag_rows, impact), count)))


def growth_rate(lag_rows: Floats) -> Floats:
    """About the largest root's modulus, by the power method, which is far quicker than the eigenvalues."""
    size, k = lag_rows.shape[-2:]
    state = np.random.default_rng(0).standard_normal(size) + np.zeros((*lag_rows.shape[:-2], 1, 1))
    logs = []
    for _ in range(2 * _POWER_ROUNDS):
        for _ in range(_STEPS_A_ROUND):
            state = np.concatenate([state @ lag_rows, state[..., : size - k]], axis=-1)
        length = np.sqrt(np.vecdot(state, state)) + 1e-300
        state /= length[..., None]
        logs.append(np.log(length[..., 0]))
    return np.exp(np.mean(logs[_POWER_ROUNDS:], axis=0) / _STEPS_A_ROUND)


def impulse_kind(orthogonal: bool, generalised: bool) -> Impulse:
    require_choice(orthogonal, "orthogonal", (True, False))
    require_choice(generalised, "generalised", (True, False))
    require(not (orthogonal and generalised), "Choose orthogonal or generalised impulses, not both.")
    return "orthogonal" if orthogonal else "generalised" if generalised else "plain"


def impact_of(sigma: Floats, kind: Impulse) -> Floats:
    """Column j is impulse j: one unit; column j of Sigma's Cholesky factor; or Sigma[:, j] / sd_j."""
    if kind == "plain":
        return np.eye(sigma.shape[-1])
    deviations = np.sqrt(np.diagonal(sigma, axis1=-2, axis2=-1))
    if kind == "generalised":
        return sigma / deviations[..., None, :]
    return np.linalg.cholesky(sigma)


def variance_shares(lag_rows: Floats, sigma: Floats, steps: int, generalised: bool) -> Floats:
    """(steps, ..., k, k): each impulse's share of each series' forecast error variance. Rows sum to one."""
    impact = impact_of(sigma, "generalised" if generalised else "orthogonal")
    parts = np.cumsum(responses(lag_rows, steps, impact) ** 2, axis=0)
    return parts / parts.sum(axis=-1, keepdims=True)


def covariance_root(covariance: Floats) -> Floats:
    """R with R·R' = covariance, which may be singular."""
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(np.maximum(values, 0.0))
