import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def seasonal():
    """Makes (rows, channels) of a 12-row season, a slow random walk and noise."""

    def make(rows=300, channels=2, seed=0):
        rng = np.random.default_rng(seed)
        season = np.sin(2 * np.pi * np.arange(rows)[:, None] / 12 + np.arange(channels))
        walk = 0.03 * rng.standard_normal((rows, channels)).cumsum(axis=0)
        return season + walk + 0.1 * rng.standard_normal((rows, channels))

    return make


@pytest.fixture
def frame(seasonal):
    return pd.DataFrame(seasonal(), pd.date_range("2024-01-01", periods=300, freq="h"), ["load", "heat"])
