import numpy as np
import pytest


@pytest.fixture(scope="session")
def least_squares():
    def ols(series):
        design = np.column_stack([series[:-1], np.ones(len(series) - 1)])
        return np.linalg.lstsq(design, series[1:])[0][:-1].T

    return ols
