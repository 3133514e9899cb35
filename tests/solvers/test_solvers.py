"""Every route to the optimum is held to the CVXPY declaration, solved directly."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from robust_svar import InputError, SolverError
from robust_svar.drivers import largest_lam
from robust_svar.problems import (
    L1,
    MCP,
    SCAD,
    Absolute,
    ElasticNet,
    GroupLasso,
    HLag,
    Huber,
    LagGroup,
    Norm,
    Nuclear,
    OwnOther,
    Penalty,
    Problem,
    Quantile,
    Ridge,
    RowHuber,
    SeriesGroup,
    Squared,
)
from robust_svar.solvers import Conic, Fast, Solver, explain, solve, solve_path
from tests.user_terms import LogCosh


class SquaredGroups(Penalty):
    def expression(self, b, weights):
        return cp.sum(cp.norm(cp.multiply(weights, b), 2, axis=1)) ** 2


class OwnL1(Penalty):
    def expression(self, b, weights):
        return cp.sum(cp.multiply(weights, cp.abs(b)))

    def prox(self, b, weights, step):
        return np.sign(b) * np.maximum(abs(b) - step * weights, 0)


def make(loss, penalty, rows=80, columns=6, seed=0, common=0.5, **fields):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns)) + common * rng.standard_normal((rows, 1))
    Y = X @ (rng.standard_normal((columns, 3)) * (rng.random((columns, 3)) < 0.3)) + rng.standard_t(
        3, (rows, 3)
    )
    W, weights = np.eye(3) + 0.2 * rng.standard_normal((3, 3)), rng.uniform(0.5, 2, (columns, 3))
    return Problem(np.c_[X, np.ones(rows)], Y + 1, loss, penalty, weights, W, unpenalised=1, **fields)


def optimum(problem, lam):
    declared = problem.declare()
    declared.lam.value = lam
    declared.problem.solve(solver="CLARABEL", max_step_fraction=0.9)
    assert declared.problem.status == "optimal"
    return declared.problem.value


def assert_optimal(problem, solver="auto", tol=1e-6, shares=(0.5, 0.03)):
    lams = largest_lam(problem) * np.array(shares)
    path = solve_path(problem, lams, solver, tol)
    for lam, coef, reported in zip(lams, path.coef, path.objective, strict=True):
        assert problem.objective(coef, lam) == pytest.approx(optimum(problem, lam), rel=tol + 3e-8)
        assert reported == pytest.approx(problem.objective(coef, lam), rel=1e-6)
    assert (path.gap <= tol).all()
    return path


LOSSES = [Squared(), Huber(), Absolute(), Quantile(0.2), Norm(), RowHuber(2.5), LogCosh()]
PENALTIES = [L1(), ElasticNet(), Ridge(), OwnOther(l1_ratio=0.3), HLag("own-other"), Nuclear(), OwnL1()]


@pytest.mark.parametrize("penalty", PENALTIES, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("loss", LOSSES, ids=lambda each: type(each).__name__)
def test_every_loss_with_every_kind_of_penalty(loss, penalty):
    assert_optimal(make(loss, penalty))


@pytest.mark.parametrize("loss", LOSSES, ids=lambda each: type(each).__name__)
def test_the_fast_solvers_take_row_weights_a_support_and_signs(loss):
    rng = np.random.default_rng(1)
    fields = {"row_weights": rng.random(80).round(1), "support": rng.random((7, 3)) > 0.2}
    problem = make(loss, L1(), signs=rng.integers(-1, 2, (7, 3)), **fields)
    path = assert_optimal(problem, "numba", shares=(0.3, 0))
    assert not path.coef[:, ~problem.support].any()
    assert (path.coef * problem.signs >= 0).all()


@pytest.mark.parametrize(
    "penalty", [L1(), SeriesGroup(), HLag("elementwise") + Ridge()], ids=["L1", "group", "sum"]
)
def test_the_rough_absolute_solver_meets_its_tolerance(penalty):
    assert_optimal(make(Absolute(), penalty, rows=400), tol=1e-4)


@given(
    loss=st.sampled_from([Squared(), Huber(), Absolute()]),
    rows=st.sampled_from([8, 25, 120]),
    common=st.sampled_from([0, 3, 50]),
    seed=st.integers(0, 999),
)
def test_wide_and_collinear_problems(loss, rows, common, seed):
    assert_optimal(make(loss, L1(), rows, 12, seed, common))


@pytest.mark.parametrize("solver", ["auto", "CLARABEL"])
@pytest.mark.parametrize("loss", LOSSES, ids=lambda each: type(each).__name__)
def test_cell_weights(loss, solver):
    rng = np.random.default_rng(2)
    cells = rng.random((80, 3)).round(1) * [1, 3, 0.5] * (np.arange(80) > 0)[:, None]
    problem = make(loss, L1(), cell_weights=cells, row_weights=rng.random(80).round(1))
    path = assert_optimal(problem, solver, shares=(0.3, 0))
    assert (path.solver == "numba") == (solver == "auto" and loss.acts_on == "cells")
    assert max(explain(problem, 0.0, coef=path.coef[1]).conditions.values()) < 1e-4


def test_a_solver_that_does_not_know_cell_weights_is_not_given_them():
    with pytest.raises(InputError, match="takes no cell weights"):
        solve(make(Squared(), L1(), cell_weights=np.ones((80, 3))), 1, Solver())


def test_the_squared_losss_gap_bounds_the_true_gap():
    problem = make(Squared(), L1(), common=3)
    rough = solve(problem, 20, tol=1e-2)
    assert rough.objective / optimum(problem, 20) - 1 <= rough.gap * 1.02 + 1e-8


def test_the_absolute_fit_is_an_exact_vertex():
    problem = make(Absolute(), L1(), rows=400)
    solution = solve(problem, 25, tol=1e-9)
    interpolated = np.count_nonzero(abs(problem.residuals(solution.coef)) < 1e-6)
    assert solution.gap < 1e-9
    assert interpolated == np.count_nonzero(solution.coef) < 21


def test_the_lasso_is_scikit_learns():
    problem = make(Squared(), L1())
    X, y = problem.X[:, :-1], problem.Y[:, 0]
    expected = Lasso(30 / (2 * len(y)), fit_intercept=False, tol=1e-12).fit(X, y).coef_
    np.testing.assert_allclose(solve(Problem(X, y), 30, tol=1e-14).coef[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("solver", ["CLARABEL", "ECOS"])
@pytest.mark.parametrize("loss", [Squared(), Absolute(), Huber()], ids=["squared", "absolute", "Huber"])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_conic_solvers_give_exact_zeros_in_any_units(solver, loss, unit):
    problem = make(loss, L1())
    lam = 0.3 * largest_lam(problem)
    scaled = problem.replace(X=unit * problem.X, Y=unit * problem.Y, whitener=problem.W / unit)
    conic, fast = solve(scaled, lam, solver), solve(scaled, lam, "numba", 1e-10)
    assert conic.objective == pytest.approx(optimum(problem, lam), rel=1e-6)
    np.testing.assert_array_equal(conic.coef == 0, fast.coef == 0)


@pytest.mark.parametrize("loss", [Huber(), LogCosh()], ids=["Huber", "LogCosh"])
def test_a_smooth_loss_with_a_penalty_that_only_cvxpy_takes(loss):
    path = assert_optimal(make(loss, SquaredGroups()))
    assert path.solver == "numba with CLARABEL"
    assert not path.coef[0, :-1].any(axis=1).all()


def test_overlapping_groups():
    masks = np.zeros((2, 6, 3), dtype=bool)
    masks[0, :4] = masks[1, 2:] = True
    assert assert_optimal(make(Squared(), GroupLasso(masks))).solver == "numba"


@pytest.mark.parametrize("loss", [Squared(), Huber(), Absolute()], ids=["squared", "Huber", "absolute"])
def test_constraints_hold_whether_or_not_they_bind(loss):
    problem = make(loss, L1(), constraints=[lambda B: cp.abs(B[:-1]) <= 0.3])
    assert abs(assert_optimal(problem, shares=(0.99, 0.03)).coef[:, :-1]).max() == pytest.approx(
        0.3, abs=1e-6
    )


def test_infeasible_and_nonconvex_constraints_are_named():
    def bent(B):
        return cp.norm(B[0]) >= 1

    with pytest.raises(InputError, match="infeasible"):
        solve(make(Squared(), L1(), constraints=[lambda B: [B[0, 0] >= 1, B[0, 0] <= 0]]), 1)
    with pytest.raises(InputError, match="bent is not convex"):
        solve(make(Squared(), L1(), constraints=[bent]), 1)


@pytest.mark.parametrize("loss", [Squared(), Huber(), Absolute()], ids=["squared", "Huber", "absolute"])
def test_a_grid_in_any_order_gives_the_separate_fits(loss):
    problem, lams = make(loss, L1()), [3, 0, 40, 3, 12]
    separate = [solve(problem, lam).objective for lam in lams]
    np.testing.assert_allclose(solve_path(problem, lams).objective, separate, rtol=2e-6)


@pytest.mark.parametrize("penalty", [L1(), LagGroup(l1_ratio=0.5), Nuclear()], ids=["L1", "group", "nuclear"])
def test_zero_weights_give_least_squares(penalty):
    problem = make(Squared(), penalty).replace(weights=0)
    np.testing.assert_allclose(
        solve(problem, 50, tol=1e-12).coef, np.linalg.lstsq(problem.X, problem.Y)[0], atol=1e-5
    )


def test_huber_with_a_constant_response():
    problem = make(Huber(), L1()).replace(Y=np.full((80, 3), 7.0))
    np.testing.assert_allclose(solve(problem, 1).coef, np.r_[np.zeros((6, 3)), np.full((1, 3), 7)], atol=1e-6)


def test_one_huge_outlier_does_not_loosen_the_tolerance():
    problem = make(Huber(), L1(), rows=400).replace(whitener=None)
    fits = [solve(problem.replace(Y=problem.Y + size * np.eye(400, 3)), 20).coef for size in (1e3, 1e9)]
    np.testing.assert_allclose(*fits, atol=5e-3)


def test_a_solver_that_stops_early_raises_or_hands_over(monkeypatch):
    problem = make(Huber(), L1())
    with pytest.raises(SolverError, match="ECOS stopped short"):
        solve(problem, 5, Conic("ECOS", {"max_iters": 2}))

    def stall(self, problem, tol, start=None):
        raise SolverError("stalled")

    monkeypatch.setattr(Fast, "open", stall)
    solution = solve(problem, 5)
    assert "CLARABEL" in solution.solver
    assert solution.objective == pytest.approx(optimum(problem, 5), rel=1e-6)


def test_a_users_solver_needs_one_method():
    class NormalEquations(Solver):
        def solve(self, problem, lams, tol):
            X, Y = problem.X, problem.Y
            return [np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ Y) for lam in lams]

    problem = make(Squared(), Ridge()).replace(unpenalised=0, weights=1, whitener=None)
    own, fast = solve_path(problem, [1, 9], NormalEquations()), solve_path(problem, [1, 9], tol=1e-14)
    assert own.solver == "NormalEquations"
    np.testing.assert_allclose(own.coef, fast.coef, atol=1e-6)


def test_scad_and_mcp_give_their_thresholding_rules():
    z = np.array([0.5, 1.5, 2.5, 3.5, 6.0])
    scad = np.where(z <= 2, np.maximum(z - 1, 0), np.where(z <= 3.7, (2.7 * z - 3.7) / 1.7, z))
    mcp = np.where(z <= 3, np.maximum(z - 1, 0) * 1.5, z)
    for penalty, expected in ((SCAD(), scad), (MCP(), mcp)):
        for scaled, lam in ((penalty, 2), (4 * penalty, 0.5)):
            coef = solve(Problem(np.eye(5), z, penalty=scaled), lam, tol=1e-12).coef
            np.testing.assert_allclose(coef[:, 0], expected, atol=1e-4)


@pytest.mark.parametrize("lams", [[], [-1], [np.nan], "many"])
def test_a_bad_grid_is_refused(lams):
    with pytest.raises(InputError, match="lams must be"):
        solve_path(make(Squared(), L1()), lams)


def test_a_column_lost_in_its_level_is_refused_rather_than_dropped():
    problem = make(Squared(), L1())
    with pytest.raises(InputError, match="Column 2 of X varies too little"):
        solve(problem.replace(X=problem.X + 1e9 * (np.arange(7) == 2)), 1)
