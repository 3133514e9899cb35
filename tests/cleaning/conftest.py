import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter


@pytest.fixture
def noise():
    """A first-order autoregression whose innovations have deviation one."""
    rng = np.random.default_rng(0)
    return lambda rows, root=0.7: lfilter([1], [1, -root], rng.standard_normal(rows))


@pytest.fixture
def dated():
    def frame(step="D", **series):
        table = pd.DataFrame(series)
        return table.set_axis(pd.date_range("2019-01-01", periods=len(table), freq=step))

    return frame
