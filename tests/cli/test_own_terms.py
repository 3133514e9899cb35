from pathlib import Path

import pytest

from robust_svar import InputError
from robust_svar.cli.estimators import read_loss, read_penalty, read_whitener
from robust_svar.drivers import GraphicalLasso

MINE = """
from dataclasses import dataclass
import cvxpy as cp
from robust_svar.problems import Loss, Penalty

@dataclass(frozen=True)
class Corner(Loss):
    at: float = 1.0
    def expression(self, r):
        return cp.huber(r, self.at)

class Sizes(Penalty):
    def expression(self, b, weights):
        return cp.sum(cp.multiply(weights, cp.abs(b)))

wide = Corner(3)
"""


@pytest.fixture(autouse=True)
def _mine(shell):
    Path("Mine.py").write_text(MINE)


def test_a_users_terms_fit_as_their_built_in_twins_do(shell, hourly):
    fit = "fit data.csv --estimator paper --lags 1 --lam 5"
    own = shell.json(f"{fit} --loss Mine.py:Corner:2 --penalty Mine.py:Sizes")
    assert own["coef"][0] == [
        pytest.approx(row, abs=1e-4) for row in shell.json(f"{fit} --loss huber:2")["coef"][0]
    ]


def test_settings_instances_and_sums():
    assert [read_loss(f"Mine.py:{name}").at for name in ("Corner", "Corner:at=0.5", "wide")] == [1, 0.5, 3]
    assert repr(read_penalty("Mine.py:Sizes+ridge")) == "Sizes() + Ridge()"
    assert read_whitener("graphical-lasso:0.2") == GraphicalLasso(0.2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("other.py:Corner", "no file other.py"),
        ("Mine.py:Bend", "does not define Bend"),
        ("Mine.py:Sizes", "subclass of Loss"),
        ("Mine.py:Corner:to=1", "Its options are at"),
        ("broken.py:Corner", "could not be run .NameError"),
    ],
)
def test_mistakes_are_named(text, message):
    Path("broken.py").write_text("class Corner(Loss): pass")
    with pytest.raises(InputError, match=message):
        read_loss(text)
