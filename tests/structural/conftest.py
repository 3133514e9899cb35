import pytest

from robust_svar import OLSVAR
from robust_svar.datasets import load_macro


@pytest.fixture(scope="package")
def data():
    return load_macro()[["gdp", "inflation", "unemployment", "tbill"]]


@pytest.fixture(scope="package")
def model(data):
    return OLSVAR(2).fit(data)
