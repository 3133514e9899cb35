"""Each method against an independent answer."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import brentq, minimize

from problems import wls_rwste as lesson
from robust_svar import RobustRegression
from robust_svar.datasets import load_stackloss
from robust_svar.problems import L1, Absolute
from robust_svar.regression.methods import METHODS, STARTS
from robust_svar.solvers import solve
from robust_svar.studies import RegressionScenario

STACKLOSS = load_stackloss().to_numpy()
X_STACK, Y_STACK = STACKLOSS[:, :3], STACKLOSS[:, 3]


def bisquare(u):
    return 1 - np.maximum(1 - u**2, 0) ** 3


def m_scale(residuals, q):
    return brentq(lambda s: bisquare(residuals / (1.54764 * s)).sum() - (len(residuals) - q) / 2, 1e-3, 1e4)


@pytest.mark.parametrize("seed", [0, 1])
def test_wste_wls_and_rwste_match_the_lesson(seed):
    X, y = lesson.example(seed)
    b, lam = lesson.wste(X, y)
    np.testing.assert_allclose(RobustRegression("wste").fit(X[:, 1:], y).params_, b, atol=1e-5)
    for method, (coefs, ends) in {"wls": lesson.wls(X, y, b), "rwste": lesson.rwste(X, y, b, lam)}.items():
        fit = RobustRegression(method).fit(X[:, 1:], y)
        np.testing.assert_allclose(fit.params_, coefs, atol=1e-5)
        np.testing.assert_allclose(fit.conf_int(), ends, atol=1e-5)


def test_cutoff_reaches_wste():
    X, y = lesson.example(2)
    fit = RobustRegression("wste", cutoff=2.0).fit(X[:, 1:], y)
    np.testing.assert_allclose(fit.params_, lesson.wste(X, y, c=2.0)[0], atol=1e-5)
    assert np.abs(fit.params_ - RobustRegression("wste").fit(X[:, 1:], y).params_).max() > 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_lts_reaches_the_minimum_over_all_subsets(seed):
    X, y = RegressionScenario(14, 2, rate=0.2).draw(seed).inputs
    design, h = sm.add_constant(X), 9
    lowest = min(
        np.linalg.lstsq(design[rows], y[rows])[1][0] for rows in map(list, combinations(range(14), h))
    )
    fit = RobustRegression("lts").fit(X, y)
    assert np.sort(fit.residuals_**2)[:h].sum() == pytest.approx(lowest)


@pytest.mark.parametrize("seed", range(3))
def test_lms_is_close_to_the_exact_line(seed):
    # The best line is parallel to one through two rows, and runs along the middle of the narrowest strip.
    X, y = RegressionScenario(31, 1, rate=0.2).draw(seed).inputs
    slopes = np.array([(y[i] - y[j]) / (X[i, 0] - X[j, 0]) for i, j in combinations(range(31), 2)])
    offsets = np.sort(y - slopes[:, None] * X[:, 0])
    lowest = (offsets[:, 15:] - offsets[:, :16]).min() / 2
    assert np.median(np.abs(RobustRegression("lms").fit(X, y).residuals_)) == pytest.approx(lowest, rel=0.02)


def test_s_and_mm_give_robustbases_answers_for_the_stack_loss():
    s, mm = (RobustRegression(method).fit(X_STACK, Y_STACK) for method in ("s", "mm"))
    assert s.scale_ == pytest.approx(m_scale(s.residuals_, 4))
    assert s.scale_ == pytest.approx(1.912, abs=1e-3)
    np.testing.assert_allclose(s.params_, [-36.925, 0.8496, 0.4305, -0.0735], atol=1e-3)
    np.testing.assert_allclose(mm.params_, [-41.5246, 0.9388, 0.5796, -0.1129], atol=1e-3)


def test_a_general_optimiser_cannot_improve_on_s():
    X, y = RegressionScenario(200, 3, rate=0.2).draw(0).inputs
    fit = RobustRegression("s").fit(X, y)
    polished = minimize(lambda b: m_scale(y - b[0] - X @ b[1:], 4), fit.params_)
    assert polished.fun == pytest.approx(fit.scale_, rel=1e-7)


@pytest.mark.parametrize("start", STARTS)
def test_wls_is_least_squares_on_the_rows_near_its_start(start):
    X, y = RegressionScenario(80, 3, rate=0.2).draw(1).inputs
    kept = lesson.near(RobustRegression(start).fit(X, y).residuals_, 2.5)
    fit, expected = (
        RobustRegression("wls", start=start).fit(X, y),
        sm.OLS(y[kept], sm.add_constant(X[kept])).fit(),
    )
    np.testing.assert_array_equal(fit.outliers_, ~kept)
    np.testing.assert_allclose(fit.conf_int(), expected.conf_int())


@pytest.mark.parametrize("method", METHODS)
def test_cvxpy_solves_the_problem_to_the_same_answer(method):
    fit = RobustRegression(method).fit(X_STACK, Y_STACK)
    declared = fit.problem_.declare()
    declared.lam.value = 0.0
    declared.problem.solve(solver="CLARABEL")
    np.testing.assert_allclose(declared.coef.value[:, 0], [*fit.coef_, fit.intercept_], atol=1e-4)


def test_the_problem_takes_another_loss_and_a_penalty():
    X, y = RegressionScenario(80, 3, rate=0.2).draw(2).inputs
    fit = RobustRegression().fit(X, y)
    problem, kept = fit.problem_.replace(loss=Absolute(), penalty=L1()), ~fit.outliers_
    median = sm.QuantReg(y[kept], sm.add_constant(X[kept], prepend=False)).fit()
    assert problem.objective(solve(problem, 0.0).coef, 0.0) == pytest.approx(
        np.abs(median.resid).sum(), rel=1e-4
    )
    np.testing.assert_allclose(np.ravel(solve(problem, 1e5).coef)[:3], 0, atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_long_tables_go_through_subsamples(method):
    draw = RegressionScenario(2500, 3, rate=0.3).draw(0)
    fit = RobustRegression(method).fit(*draw.inputs)
    np.testing.assert_allclose(fit.coef_, 1, atol=0.1)
    assert fit.outliers_[draw.bad].all()
