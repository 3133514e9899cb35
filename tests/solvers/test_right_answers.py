"""Cases in which a solver could return a wrong answer as if it were optimal."""

import cvxpy as cp
import numpy as np
import pytest

from robust_svar import InputError
from robust_svar.problems import L1, Absolute, Huber, LowRankPlusSparse, Problem, Squared
from robust_svar.solvers import check_loss, solve, solve_path
from tests.solvers.test_own_terms import loss, penalty
from tests.solvers.test_solvers import assert_optimal, make

INSTALLED = [name for name in ("CLARABEL", "ECOS", "SCS", "OSQP") if name in cp.installed_solvers()]


def test_a_constraint_holds_inside_its_domain():
    problem = make(Squared(), L1(), constraints=[lambda B: cp.inv_pos(B[0, 0]) <= 10])
    problem = problem.replace(Y=problem.Y - 3 * problem.X[:, [0]])
    assert solve(problem.replace(constraints=()), 1).coef[0, 0] < 0
    assert solve(problem, 1).coef[0, 0] == pytest.approx(0.1, rel=1e-5)


def test_a_constraint_with_a_variable_of_its_own():
    def near_a_constant(B):
        return cp.abs(B[:-1] - cp.Variable()) <= 0.2

    coef = assert_optimal(make(Squared(), L1(), constraints=[near_a_constant]), shares=(0.99, 0.03)).coef
    assert np.ptp(coef[1, :-1]) == pytest.approx(0.4, abs=1e-6)


def test_a_penalty_is_infinite_outside_its_domain():
    problem = make(Squared(), penalty(lambda b, w: cp.sum(cp.inv_pos(b + 0.2))))
    assert problem.objective(-np.ones(problem.shape), 1) == np.inf
    assert solve(problem, 1).coef[:-1].min() > -0.2


@pytest.mark.parametrize(
    "expression",
    [
        lambda r: r**1.5,
        lambda r: r**6,
        lambda r: -cp.log(1 - (r / 3) ** 2),
        lambda r: r**2 + cp.transforms.indicator([r <= 1e6]),
        lambda r: (z := cp.Variable(r.shape)) ** 2 + cp.transforms.indicator([z == r, z >= -5]),
    ],
)
def test_a_loss_that_is_not_finite_everywhere_is_refused(expression):
    for use in (check_loss, lambda own: make(own, L1())):
        with pytest.raises(InputError, match="not finite for all residuals"):
            use(loss(expression))


@pytest.mark.parametrize("solver", ["auto", *INSTALLED])
@pytest.mark.parametrize("own", [Squared(), Huber()], ids=["squared", "Huber"])
def test_a_nearly_exact_fit(own, solver):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 6))
    Y = X @ rng.standard_normal((6, 3)) + 1e-6 * rng.standard_normal((100, 3))
    problem, lam, signs = Problem(X, Y, own), 1e-11, np.sign(np.linalg.lstsq(X, Y)[0])
    best = problem.objective(np.linalg.solve(X.T @ X, X.T @ Y - lam * signs / 2), lam)
    found = solve(problem, lam, solver)
    assert problem.objective(found.coef, lam) == pytest.approx(best, rel=2e-6, abs=0)
    assert found.objective == pytest.approx(best, rel=2e-6, abs=0)


@pytest.mark.parametrize("solver", ["auto", "CLARABEL"])
@pytest.mark.parametrize("own", [Squared(), Absolute()], ids=["squared", "absolute"])
def test_an_exact_fit(own, solver):
    X = np.random.default_rng(0).standard_normal((40, 4))
    np.testing.assert_allclose(solve(Problem(X, X[:, :2], own), 0, solver).coef, np.eye(4, 2), atol=1e-7)


@pytest.mark.parametrize("solver", ["auto", "CLARABEL"])
def test_huge_outliers_under_a_loss_with_a_distant_kink(solver):
    """Past its kinks the loss is linear, so moving the outliers in changes only a constant."""

    def problem(size, kink):
        base = make(loss(lambda r: cp.huber(r, 1.345) + 5 * cp.pos(cp.abs(r) - kink)), L1(), rows=150)
        return base.replace(whitener=None, Y=base.Y + size * np.eye(150, 3) - size * np.eye(150, 3, -40))

    far, near = problem(3e7, 1e7), problem(300, 100)
    best = far.objective(solve(near, 10, "CLARABEL").coef, 10)
    found = solve(far, 10, solver)
    assert far.objective(found.coef, 10) == pytest.approx(best, rel=1e-6)
    assert found.objective / best - 1 <= found.gap + 1e-12


def test_parts_do_not_drift_off_along_a_column_of_zeros():
    X = np.array([[0, -4.7337, 0.0024], [0, 0.0123, 24.258], [0, 0, 0]])
    Y = np.array([[2.235, 3.548, 3.758], [0.061, 0.175, 0.377], [4.203, 7.351, 10.583]])
    problem = Problem(X, Y, Squared(), LowRankPlusSparse())
    assert solve(problem, 0.025).objective == pytest.approx(
        solve(problem, 0.025, "CLARABEL").objective, rel=2e-6
    )


def test_only_a_true_duality_gap_is_certified():
    lams = [1.0, 30.0, 5.0]
    assert solve_path(make(Squared(), L1()), lams).certified.tolist() == [True] * 3
    assert solve(make(Squared(), L1()), 1.0).certified is True
    for problem, solver in [
        (make(Huber(), L1()), "auto"),
        (make(Squared(), L1(), rows=5), "auto"),
        (make(Squared(), L1()), "CLARABEL"),
    ]:
        assert not solve_path(problem, lams, solver).certified.any()
