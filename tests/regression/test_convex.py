"""The plain convex estimator."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.utils.estimator_checks import check_estimator

import robust_svar
from robust_svar import ConvexRegression, InputError, Note, RobustRegression
from robust_svar.problems import Loss, Quantile, Squared
from robust_svar.solvers import solve


@dataclass(frozen=True)
class LogCosh(Loss):
    def expression(self, r):
        return cp.logistic(2 * r) - r


def sparse_data(rows=150, columns=8):
    rng = np.random.default_rng(0)
    X = rng.normal(3, 2, (rows, columns))
    return X, 5 + 2 * X[:, 0] - X[:, 1] + rng.normal(size=rows)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass():
    results = check_estimator(ConvexRegression(lam=1.0), on_fail=None)
    assert not [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"]


def test_without_a_penalty_it_is_the_classical_estimator():
    X, y = sparse_data()
    design, weights = sm.add_constant(X), np.linspace(0, 2, len(y))
    fit = ConvexRegression(Squared(), lam=0).fit(X, y, weights)
    np.testing.assert_allclose(fit.params_, sm.WLS(y, design, weights).fit().params, atol=1e-8)
    fit = ConvexRegression(Quantile(0.3), lam=0).fit(X, y)
    np.testing.assert_allclose(fit.params_, sm.QuantReg(y, design).fit(0.3).params, atol=5e-3)


@pytest.mark.parametrize(
    ("rows", "columns", "error"), [(150, 8, 40), (80, 30, 40), (60, 100, 0), (60, 100, 40)]
)
def test_the_default_finds_the_support(rows, columns, error):
    X, y = sparse_data(rows, columns)
    y[::12] += error
    fit = ConvexRegression().fit(X, y)
    np.testing.assert_array_equal(np.flatnonzero(fit.coef_), [0, 1])
    np.testing.assert_allclose(fit.coef_[:2], [2, -1], atol=0.25)


def test_robust_weights_protect_it_from_errors_in_x():
    X, y = sparse_data()
    X[:30, 0] += 30
    weights = RobustRegression().fit(X, y).weights_
    assert abs(ConvexRegression().fit(X, y).coef_[0]) < 1
    assert ConvexRegression().fit(X, y, weights).coef_[0] == pytest.approx(2, abs=0.15)


def test_the_problem_is_the_one_solved_with_rows_in_the_users_order():
    X, y = sparse_data()
    fit = ConvexRegression(lam=3.0, refit=None).fit(X, y)
    fitted = fit.problem_.X @ solve(fit.problem_, fit.lam_, "CLARABEL").coef[:, 0]
    to_data_units = np.polyfit(fit.problem_.Y[:, 0], y, 1)
    np.testing.assert_allclose(np.polyval(to_data_units, fitted), fit.predict(X), atol=1e-2)


def test_a_users_loss_fits_and_predicts_after_saving(tmp_path):
    X, y = sparse_data(60, 2)
    X = pd.DataFrame(X, columns=["a", "b"]).assign(g=["u", "v"] * 30)
    fit = ConvexRegression(LogCosh(), lam=1.0).fit(X, y)
    np.testing.assert_allclose(fit.params_[["a", "b"]], [2, -1], atol=0.2)
    with pytest.warns(Note, match="LogCosh"):
        fit.save(tmp_path / "model")
    pd.testing.assert_series_equal(robust_svar.load(tmp_path / "model").predict(X), fit.predict(X))


def test_a_constant_response_gives_slope_zero():
    fit = ConvexRegression().fit(sparse_data()[0], np.full(150, 3.0))
    np.testing.assert_allclose(fit.params_, [3] + [0] * 8, atol=1e-9)


def test_bad_row_weights_are_named():
    with pytest.raises(InputError, match="row_weights"):
        ConvexRegression().fit(*sparse_data(), row_weights=[1, 2])
