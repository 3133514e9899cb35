import copy
import pickle

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_svar import InputError
from robust_svar.problems import (
    L1,
    Absolute,
    ElasticNet,
    ExogenousGroup,
    GroupLasso,
    HLag,
    Huber,
    LagGroup,
    LagWeighted,
    Loss,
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
from robust_svar.solvers import solve

RNG = np.random.default_rng(0)
X, Y = RNG.standard_normal((30, 4)), RNG.standard_normal((30, 2))
norm = np.linalg.norm


def huber(size, corner):
    return np.where(size <= corner, size**2, 2 * corner * size - corner**2)


FORMULAS = [
    (Squared(), lambda r, v: v @ (r**2).sum(1)),
    (Absolute(), lambda r, v: v @ abs(r).sum(1)),
    (Huber(0.7), lambda r, v: v @ huber(abs(r), 0.7).sum(1)),
    (Quantile(0.2), lambda r, v: v @ (r * (0.2 - (r < 0))).sum(1)),
    (RowHuber(1.5), lambda r, v: v @ huber(norm(r, axis=1), 1.5)),
    (Norm(), lambda r, v: np.sqrt(v @ (r**2).sum(1))),
]


@pytest.mark.parametrize(("loss", "formula"), FORMULAS)
@given(seed=st.integers(0, 999))
def test_the_declaration_and_the_objective_follow_the_formula(loss, formula, seed):
    rng = np.random.default_rng(seed)
    B, W, weights, v = rng.normal(size=(4, 2)), rng.normal(size=(2, 2)), rng.random((3, 2)), rng.random(30)
    problem = Problem(X, Y, loss, L1(), weights, W, row_weights=v, unpenalised=1)
    expected = formula((Y - X @ B) @ W, v) + 2 * np.sum(weights * abs(B[:3]))
    declared = problem.declare()
    declared.lam.value = 2
    for variable in declared.problem.variables():
        variable.value = B if variable is declared.coef else B @ W
    assert declared.problem.objective.value == pytest.approx(expected)
    assert problem.objective(B, 2) == pytest.approx(expected)


@pytest.mark.parametrize("loss", [loss for loss, _ in FORMULAS])
def test_a_slope_is_the_derivative(loss):
    step = 1e-6 * RNG.standard_normal(Y.shape)
    assert np.vdot(loss.slope(Y), step) == pytest.approx(
        (loss.total(Y + step) - loss.total(Y - step)) / 2, rel=1e-5
    )


@pytest.mark.parametrize(("loss", "formula"), FORMULAS)
def test_cell_weights_enter_the_objective_the_slopes_and_the_parts(loss, formula):
    rng = np.random.default_rng(0)
    B, v, c = rng.normal(size=(4, 2)), rng.random(30), rng.random((30, 2))
    problem, r = Problem(X, Y, loss, row_weights=v, cell_weights=c), Y - X @ B
    by_series = sum(formula(r[:, [i]], v * c[:, i]) for i in range(2))
    expected = by_series if loss.acts_on == "cells" else formula(np.sqrt(c) * r, v)
    assert problem.objective(B, 0) == pytest.approx(expected)
    assert loss.summed(cp.Constant(r), v, c).value == pytest.approx(expected)
    step = 1e-6 * rng.standard_normal(r.shape)
    rise = (problem.total_loss(r + step) - problem.total_loss(r - step)) / 2
    assert np.vdot(problem.slopes(r), step) == pytest.approx(rise, rel=1e-5)
    np.testing.assert_array_equal(
        problem.take_blocks([slice(2), slice(9, 11)]).cell_weights, c[[0, 1, 9, 10]]
    )
    assert "cell weights c" in str(problem)
    with pytest.raises(InputError, match="not determined by its moments"):
        problem.with_moments(problem.moments)


def test_structured_penalties_follow_their_formulas():
    k, p = 3, 3
    A, exog = RNG.standard_normal((p, k, k)), RNG.standard_normal((2, k))
    b, own = np.vstack([*A.transpose(0, 2, 1), exog]), np.eye(k, dtype=bool)
    by_equation = sum(norm(A[lag:, i]) for i in range(k) for lag in range(p))
    without_own = sum(
        np.sqrt(norm(A[lag:, i]) ** 2 - A[lag, i, i] ** 2) for i in range(k) for lag in range(p)
    )
    expected = {
        Ridge(): np.sum(b**2),
        ElasticNet(0.3): 0.3 * abs(b).sum() + 0.7 * np.sum(b**2),
        LagGroup(): sum(map(norm, A)),
        LagGroup(l1_ratio=0.25): 0.75 * sum(map(norm, A)) + 0.25 * abs(A).sum(),
        OwnOther(): sum(np.sqrt(3) * norm(a[own]) + np.sqrt(6) * norm(a[~own]) for a in A),
        SeriesGroup(): norm(A, axis=0).sum(),
        HLag("componentwise"): by_equation,
        HLag("own-other"): by_equation + without_own,
        HLag("elementwise"): sum(norm(A[lag:], axis=0).sum() for lag in range(p)),
        LagWeighted(2): sum((lag + 1) ** 2 * abs(A[lag]).sum() for lag in range(p)) + abs(exog).sum(),
        ExogenousGroup(): norm(exog, axis=1).sum(),
        GroupLasso([0] * 4 + [1] * 5 + [-1] * 2): norm(b[:4]) + norm(b[4:9]),
        Nuclear(): norm(b, "nuc"),
        2 * L1() + ExogenousGroup() * 0.5: 2 * abs(b).sum() + 0.5 * norm(exog, axis=1).sum(),
    }
    for penalty, value in expected.items():
        bound, ones = penalty.with_lags(p), np.ones(b.shape)
        assert bound.total(b, ones) == pytest.approx(value), penalty
        assert bound.expression(cp.Constant(b), ones).value == pytest.approx(value), penalty


def test_one_zero_weight_in_a_sparse_group_frees_only_that_entry_of_its_l1_term():
    b, weights, penalty = RNG.standard_normal((4, 2)), np.ones((4, 2)), LagGroup(l1_ratio=0.5)
    whole = penalty.total(b, weights)
    weights[1, 0] = 0
    assert penalty.total(b, weights) == pytest.approx(whole - 0.5 * abs(b[1, 0]))


class Concave(Loss):
    def expression(self, r):
        return -cp.square(r)


class Summed(Loss):
    def expression(self, r):
        return cp.sum(cp.abs(r))


class NotScalar(Penalty):
    def expression(self, b, weights):
        return cp.abs(b)


class Root(Penalty):
    def expression(self, b, weights):
        return cp.sum(cp.sqrt(b))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"loss": Concave()}, "Concave.expression is not convex"),
        ({"loss": Summed()}, "Summed.expression has shape"),
        ({"penalty": NotScalar()}, "NotScalar.expression has shape"),
        ({"penalty": L1() + Root()}, "Root.expression is not convex"),
        ({"loss": Huber}, "loss must be a Loss"),
        ({"weights": -1}, "weights must not be negative"),
        ({"weights": np.ones((3, 2))}, r"weights must have shape \(4, 2\)"),
        ({"whitener": np.eye(3)}, "whitener must have shape"),
        ({"row_weights": np.zeros(30)}, "not all zero"),
        ({"Y": Y[:-1]}, "X has 30 rows and Y has 29"),
        ({"X": np.where(X[3, 1] == X, np.nan, X)}, r"X\[3, 1\] is nan"),
    ],
)
def test_bad_fields_are_named(fields, message):
    with pytest.raises(InputError, match=message):
        Problem(**{"X": X, "Y": Y} | fields)


class SteeperHuber(Huber):
    def expression(self, r):
        return super().expression(r) + cp.abs(r)


class DoubledL1(L1):
    def expression(self, b, weights):
        return 2 * super().expression(b, weights)


def test_a_subclass_with_its_own_expression_loses_its_parents_fast_path():
    steeper = Problem(X, Y, SteeperHuber())
    assert steeper.loss.dual_form() is None
    assert solve(steeper, 2).objective == pytest.approx(solve(steeper, 2, "CLARABEL").objective, rel=1e-6)
    doubled = solve(Problem(X, Y, penalty=DoubledL1()), 2).objective
    assert doubled == pytest.approx(solve(Problem(X, Y), 4).objective, rel=1e-6)


def test_an_infinite_weight_fixes_an_entry_at_zero_and_the_input_is_untouched():
    weights = np.array([[np.inf, 0], [0, 0], [0, 0], [0, 0]])
    for solver in ("numba", "CLARABEL"):
        coef = solve(Problem(X, Y, weights=weights), 1, solver, 1e-8).coef
        assert coef[0, 0] == 0
        np.testing.assert_allclose(coef[1:, 0], np.linalg.lstsq(X[:, 1:], Y[:, 0])[0], atol=1e-3)
    assert np.isinf(weights[0, 0])


def test_a_problem_copies_and_pickles():
    problem, B = Problem(X, Y, Huber(), HLag() + Ridge()), np.ones((4, 2))
    for other in (copy.deepcopy(problem), pickle.loads(pickle.dumps(problem))):
        assert other.objective(B, 3) == problem.objective(B, 3)


def test_hubers_corner_is_wide_for_normal_noise_and_narrow_for_heavy_tails():
    normal, heavy = RNG.standard_normal((5000, 2)), RNG.standard_t(1.5, (5000, 2)) / 1.3
    assert Huber("auto").tuned(normal).M >= 2 > 1 >= Huber("auto").tuned(heavy).M
