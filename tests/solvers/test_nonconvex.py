"""Losses and penalties that are not convex: local minima, and how they are reported."""

import cvxpy as cp
import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.stats import t as student

from robust_svar import InputError
from robust_svar.problems import (
    L1,
    MCP,
    SCAD,
    Huber,
    NonConvexLoss,
    Problem,
    Squared,
    StudentT,
    Trimmed,
    Tukey,
)
from robust_svar.solvers import check_loss, explain, majoriser, solve
from tests.solvers.test_solvers import make


def nonconvex(expression):
    return type("Own", (NonConvexLoss,), {"expression": lambda self, r: expression(r)})()


WELSCH = nonconvex(lambda r: 9 * (1 - cp.exp(-cp.square(r / 3))))
CAPPED = nonconvex(lambda r: cp.minimum(cp.square(r), 6))


def one_sided(scale=1.0):
    rng = np.random.default_rng(0)
    X = np.c_[rng.standard_normal((300, 3)), np.ones(300)]
    return X, scale * (X @ [1, -2, 0, 0.5] + rng.standard_normal(300) + 10 * (np.arange(300) < 45))


@pytest.mark.parametrize("solver", ["auto", "CLARABEL"])
def test_tukeys_fit_is_statsmodels(solver):
    X, y = one_sided()
    model = sm.RLM(y, X, sm.robust.norms.TukeyBiweight())
    expected = model.fit(update_scale=False, start_params=[1, -2, 0, 0.5], tol=1e-12)
    found = solve(Problem(X, y / expected.scale, Tukey()), 0, solver, 1e-9).coef[:, 0] * expected.scale
    np.testing.assert_allclose(found, expected.params, atol=2e-4)


def test_students_fit_is_the_maximum_of_its_likelihood():
    X, y = one_sided()
    expected = minimize(lambda b: -student.logpdf(y - X @ b, 3).sum(), np.zeros(4), tol=1e-10).x
    np.testing.assert_allclose(solve(Problem(X, y, StudentT(3)), tol=1e-10).coef[:, 0], expected, atol=1e-4)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_trimmed_squares_are_least_squares_on_the_rows_that_fit_best(scale):
    X, y = one_sided(scale)
    coef = solve(Problem(X, y, Trimmed(0.2)), tol=1e-10).coef[:, 0]
    kept = np.argsort(np.abs(y - X @ coef))[:240]
    assert kept.min() >= 45
    np.testing.assert_allclose(coef / scale, np.linalg.lstsq(X[kept], y[kept])[0] / scale, atol=1e-4)


def test_one_sided_shocks_bias_huber_but_not_tukey():
    huber, tukey = (solve(Problem(*one_sided(), loss)).coef[-1, 0] for loss in (Huber(), Tukey()))
    assert abs(tukey - 0.5) < 0.1 < 0.2 < huber - 0.5


@pytest.mark.parametrize("penalty", [L1(), SCAD()], ids=["L1", "SCAD"])
@pytest.mark.parametrize("loss", [Tukey(), StudentT(), Trimmed(), WELSCH, CAPPED], ids=range(5))
def test_the_answer_minimises_the_convex_problem_that_touches_it(loss, penalty):
    problem = make(loss, penalty, row_weights=np.linspace(0, 2, 80))
    found = solve(problem, 10, tol=1e-8)
    step = majoriser(problem, found.coef, 10)
    assert step.objective(found.coef, 10) == pytest.approx(solve(step, 10, "CLARABEL").objective, rel=1e-6)
    assert found.objective == pytest.approx(problem.objective(found.coef, 10), rel=1e-6)
    assert np.isnan(found.gap)
    assert not found.certified
    assert "local minimum" in str(problem)


@pytest.mark.parametrize("loss", [Tukey(), StudentT(), Trimmed(0.23), WELSCH, CAPPED], ids=range(5))
def test_the_majoriser_lies_above_the_loss(loss):
    rng = np.random.default_rng(0)
    problem = make(loss, L1(), cell_weights=rng.random((80, 3)))
    at = rng.standard_normal(problem.shape)
    step = majoriser(problem, at, 0.0)
    for size in (1e-3, 0.1, 3.0):
        other = at + size * rng.standard_normal(at.shape)
        rises = [each.objective(other, 0) - each.objective(at, 0) for each in (problem, step)]
        assert rises[0] <= rises[1] + 1e-6


def test_the_objectives_of_scad_and_mcp_are_the_papers():
    b, a = np.array([0.5, 2.0, 5.0]), 3.7
    scad = 0.5 + (2 * a * 2 - 2**2 - 1) / (2 * (a - 1)) + (a + 1) / 2
    mcp = (0.5 - 0.5**2 / 6) + (2 - 2**2 / 6) + 3 / 2
    for penalty, expected in ((SCAD(a), scad), (MCP(3), mcp)):
        assert Problem(np.eye(3), b + 1, penalty=penalty).objective(b, 2) == pytest.approx(3 + 2 * expected)


@pytest.mark.parametrize(("loss", "penalty"), [(Squared(), SCAD()), (Tukey(), L1())], ids=["SCAD", "Tukey"])
def test_explain_says_that_the_answer_is_local(loss, penalty):
    problem = make(loss, penalty)
    explained = explain(problem, 30)
    assert (explained.problem_class, explained.step_class) == ("non-convex", "QP")
    assert explained.solution.objective == pytest.approx(problem.objective(explained.solution.coef, 30))
    assert "a local minimum" in repr(explained)
    assert "of the optimum" not in repr(explained)
    assert max(explained.conditions.values()) < 1e-4


def test_a_users_loss_is_checked():
    assert "convex" not in check_loss(WELSCH).passed
    assert "can be minimised" in check_loss(Trimmed()).passed
    for expression, message in [
        (lambda r: cp.minimum(r**4, 1), "concave as a function of r"),
        (lambda r: cp.minimum(cp.square(r - 1), 4), "r and -r alike"),
        (lambda r: cp.sqrt(r), "not finite"),
    ]:
        with pytest.raises(InputError, match=message):
            make(nonconvex(expression), L1())
    with pytest.raises(InputError, match="Declare one of its steps"):
        make(Tukey(), L1()).declare()
