"""Each shortcut of the fast solvers, on a problem that takes it, against an independent optimum."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize
from sklearn.linear_model import lasso_path

from robust_svar.drivers import largest_lam
from robust_svar.drivers.whitening import inverse_root, shrink_covariance
from robust_svar.problems import L1, Absolute, Huber, Problem, Quantile, Squared
from robust_svar.solvers import Fast, solve_path
from tests.solvers.test_solvers import make, optimum


def excess(problem, lams, tol, best):
    """The worst distance from the optimal objectives, in tolerances."""
    path = solve_path(problem, lams, "numba", tol)
    reached = np.array([problem.objective(coef, lam) for coef, lam in zip(path.coef, lams, strict=True)])
    assert path.objective == pytest.approx(reached, rel=tol / 5)
    return np.max(reached / best - 1) / tol


def linear_programme(problem, lam):
    """The optimum of a quantile loss with an L1 penalty, from its dual."""
    design, form = np.kron(problem.W.T, problem.X), problem.loss.dual_form()
    bounds = lam * np.vstack([problem.weights, np.zeros((problem.unpenalised, problem.shape[1]))]).ravel("F")
    response = (problem.Y @ problem.W).ravel("F")
    limits = np.vstack([design.T, -design.T]), np.r_[bounds, bounds]
    return -linprog(-response, *limits, bounds=(form.low, form.high)).fun


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10_000),
    loss=st.sampled_from([Absolute(), Quantile(0.25), Quantile(0.9)]),
    rows=st.sampled_from([350, 900]),
    common=st.sampled_from([0.0, 3.0]),
)
def test_a_rough_fit_with_kinks_keeps_its_tolerance(seed, loss, rows, common):
    problem = make(loss, L1(), rows, 8, seed, common)
    lams = largest_lam(problem) * np.geomspace(0.9, 0.01, 4)
    assert excess(problem, lams, 1e-4, [linear_programme(problem, lam) for lam in lams]) <= 1


@pytest.mark.parametrize(("seed", "has_ties"), [(4, True), (9, True), (19, False), (20, False)])
def test_a_rough_fit_keeps_its_tolerance_with_ties_or_uneven_weights(seed, has_ties):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.standard_normal((1500, 10)).round(), np.ones(1500)]
    Y = (X[:, :4] + rng.standard_t(3, (1500, 4))) / 2
    Y, weights = (Y.round(), None) if has_ties else (Y, rng.random(1500) ** 4)
    problem = Problem(X, Y, Quantile(0.9), unpenalised=1, row_weights=weights)
    lams = largest_lam(problem) * np.geomspace(0.9, 0.002, 12)
    assert excess(problem, lams, 1e-4, solve_path(problem, lams, tol=1e-8).objective) <= 1


@pytest.mark.parametrize("tol", [1e-4, 1e-6])
def test_a_long_absolute_fit_in_single_precision(tol):
    problem = make(Absolute(), L1(), rows=5000)
    lams = largest_lam(problem) * np.array([0.3, 0.01])
    assert Fast().session(problem, tol).methods.rows.design.dtype == np.float32
    assert excess(problem, lams, tol, [linear_programme(problem, lam) for lam in lams]) <= 1


def test_a_long_huber_fit_in_single_precision():
    problem = make(Huber(), L1(), rows=5000)
    assert Fast().session(problem, 1e-6).methods.rows.design.dtype == np.float32

    def loss_and_gradient(flat):
        residuals = problem.residuals(flat.reshape(problem.shape))
        gradient = -problem.X.T @ np.clip(2 * residuals, -2.69, 2.69) @ problem.W.T
        return problem.objective(flat, 0.0), gradient.ravel()

    best = minimize(loss_and_gradient, np.zeros(21), jac=True, tol=1e-10).fun
    assert excess(problem, [0.0], 1e-6, best) <= 1


def test_one_huge_outlier_keeps_double_precision():
    problem = make(Huber(), L1(), rows=5000)
    problem.Y[7, 0] = 1e9
    assert Fast().session(problem, 1e-6).methods.rows.design.dtype == np.float64


@pytest.mark.parametrize("loss", [Squared(), Huber(), Absolute()])
def test_a_nearly_full_fit_with_restrictions(loss):
    rng = np.random.default_rng(1)
    signs, support = rng.choice([0, 0, 0, 0, 1, -1], (13, 3)), rng.random((13, 3)) > 0.1
    problem = make(loss, L1(), 120, 12, signs=signs, support=support)
    lams = largest_lam(problem) * np.geomspace(0.01, 0.001, 4)
    assert np.count_nonzero(solve_path(problem, lams).coef[-2]) > 0.6 * 39
    assert excess(problem, lams, 1e-6, [optimum(problem, lam) for lam in lams]) <= 1.03


@settings(max_examples=20)
@given(seed=st.integers(0, 10_000), common=st.sampled_from([0.0, 1.0, 5.0]))
def test_the_gap_bounds_the_error_with_more_columns_than_rows(seed, common):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((30, 70)) + common * rng.standard_normal((30, 1))
    Y = X[:, :3] + rng.standard_normal((30, 3))
    problem = Problem(X, Y, whitener=np.eye(3) + 0.3 * rng.standard_normal((3, 3)))
    lams = largest_lam(problem) * np.geomspace(0.8, 0.05, 5)
    design, response = np.kron(problem.W.T, X), (Y @ problem.W).ravel("F")
    coef = lasso_path(design, response, alphas=lams / 180, tol=1e-10, max_iter=10**6)[1].T
    best = [problem.objective(b.reshape(3, 70).T, lam) for b, lam in zip(coef, lams, strict=True)]
    path = solve_path(problem, lams, "numba", 1e-3)
    assert (path.objective - best <= (path.gap + 1e-8) * path.objective).all()


@pytest.mark.parametrize("loss", [Huber(), Absolute()])
def test_a_robust_fit_with_more_columns_than_rows(loss):
    problem = make(loss, L1(), 40, 60)
    lams = largest_lam(problem) * np.array([0.6, 0.3, 0.1])
    assert excess(problem, lams, 1e-4, [optimum(problem, lam) for lam in lams]) <= 1


def test_trending_series_that_nearly_sum_to_each_other_need_no_second_method():
    rng = np.random.default_rng(0)
    parts = np.cumsum(0.3 + rng.standard_normal((600, 1)) + 0.3 * rng.standard_normal((600, 10)), axis=0)
    series = np.c_[parts, parts @ rng.random((10, 10)) + 0.1 * rng.standard_normal((600, 10))]
    series = (series - series.mean(axis=0)) / series.std(axis=0)
    X, Y = np.c_[series[1:-1], series[:-2]], series[2:]
    pilot = np.linalg.lstsq(X, Y)[0]
    whitener = inverse_root(shrink_covariance(np.cov(Y - X @ pilot, rowvar=False), 600, floor=0.001))
    problem = Problem(X, Y, weights=1 / abs(pilot), whitener=whitener)
    session = Fast().session(problem, 1e-6)
    assert session(np.geomspace(1000, 3, 12)).gap.max() <= 1e-6
    assert "patient" not in vars(session.methods)
