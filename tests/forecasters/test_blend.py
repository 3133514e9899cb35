"""What `LinearBlend` adds to `NLinear`: a drift, and less weight for a crisis."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from robust_svar import LinearBlend, NLinear
from robust_svar.forecasters.windows import moments
from robust_svar.forecasters.windows.cutting import cut_windows
from robust_svar.forecasters.windows.features import Features


def error_ratio(values, fitted, lookback, horizon):
    inputs, targets = np.split(
        sliding_window_view(values[fitted:], lookback + horizon, axis=0).mT, [lookback], 1
    )
    blend, plain = (
        kind(lookback, horizon).fit(values[:fitted]).predict(inputs) for kind in (LinearBlend, NLinear)
    )
    return np.mean((blend - targets) ** 2) / np.mean((plain - targets) ** 2)


@pytest.mark.parametrize("seed", range(3))
def test_weighted_moments_are_those_of_the_written_out_windows(seed, monkeypatch):
    monkeypatch.setattr(moments, "PIECE", 37)
    rng = np.random.default_rng(seed)
    values, missing = rng.standard_normal((2, 150)).cumsum(axis=1), np.zeros((2, 150), dtype=bool)
    missing[1, 60:80] = True
    windows = cut_windows(values, missing, 9, 4, rng.random((2, 15)).repeat(10, axis=1))
    features = Features(9, 4, "last", spread=True, drift=True)
    (X, Y), weights = features.written_out(windows), np.concatenate(windows.weights)
    found = moments.window_moments(windows, features)
    np.testing.assert_allclose(found.xx, X.T * weights @ X, atol=1e-8)
    np.testing.assert_allclose(found.xy, X.T * weights @ Y, atol=1e-8)
    np.testing.assert_allclose(found.yy, weights @ Y**2)


def test_the_blend_learns_a_steady_drift():
    values = (0.4 + np.random.default_rng(0).standard_normal((900, 4))).cumsum(axis=0)
    assert error_ratio(values, 600, 8, 12) < 0.85


def test_one_crisis_does_not_shape_the_blend():
    rng, t = np.random.default_rng(0), np.arange(900)[:, None]
    values = np.sin(2 * np.pi * t / 12 + np.arange(3)) + 0.2 * rng.standard_normal((900, 3))
    values[200:230] += 4 * rng.standard_normal((30, 3))
    assert error_ratio(values, 600, 24, 6) < 0.93  # 1.0 without the weights
