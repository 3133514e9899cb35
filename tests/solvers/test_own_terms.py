"""A user's losses, penalties and constraints on the fast solvers, held to the CVXPY declaration."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robust_svar import SparseVAR
from robust_svar.drivers import largest_lam
from robust_svar.problems import (
    L1,
    Absolute,
    Huber,
    Loss,
    Norm,
    Penalty,
    Quantile,
    RowHuber,
    Squared,
)
from robust_svar.problems.declaration import feasibility_test
from robust_svar.solvers import Fast, solve
from robust_svar.solvers.canonical.penalty import norms_of
from robust_svar.studies import VARScenario
from robust_svar.var import Stable
from tests.solvers.test_solvers import assert_optimal, make


def penalty(expression):
    return type("Own", (Penalty,), {"expression": lambda self, b, w: expression(b, w)})()


def loss(expression, acts_on="cells"):
    return type("Own", (Loss,), {"expression": lambda self, r: expression(r), "acts_on": acts_on})()


def lasso(b, w):
    return cp.sum(cp.multiply(w, cp.abs(b)))


PENALTIES = {
    "weighted groups": lambda b, w: cp.sum(cp.norm(cp.multiply(w, b), 2, axis=1)),
    "fused": lambda b, w: lasso(b, w) + cp.norm1(b[3:] - b[:3]),
    "total variation": lambda b, w: cp.tv(b),
    "largest of a row": lambda b, w: cp.sum(cp.max(cp.abs(cp.multiply(w, b)), axis=1)),
    "largest of a column": lambda b, w: w[0] @ cp.norm(b, "inf", axis=0),
    "berhu": lambda b, w: cp.sum(cp.multiply(w, cp.abs(b) + cp.square(cp.pos(cp.abs(b) - 0.2)) / 0.4)),
    "overlapping": lambda b, w: sum(w[j, 0] * cp.norm(b[j : j + 3], "fro") for j in range(4)),
    "toward a prior": lambda b, w: lasso(b - np.eye(6, 3), w) + cp.sum_squares(cp.diff(b)) + 2,
    "huber": lambda b, w: cp.sum(cp.multiply(w.round(), cp.huber(b, 0.1))),
    "one-sided": lambda b, w: cp.sum(cp.maximum(b, -3 * b) + cp.neg(b + 0.1) ** 2),
    "powers": lambda b, w: cp.sum(cp.multiply(w, cp.abs(b) ** 1.5) + cp.abs(cp.diff(b)[0]) ** 3),
    "exclusive": lambda b, w: w[0] @ cp.norm(cp.multiply(w, b), 1, axis=0) ** 2,
    "repeated entry": lambda b, w: cp.norm(b[[0, 0, 1], [1, 1, 2]]) + lasso(b, w),
    "sparse and low rank": lambda b, w: lasso(b, w) + 2 * cp.normNuc(b[:3]) + cp.sigma_max(b[3:]),
}
CONSTRAINTS = {
    "sums": lambda B: [cp.sum(B[:-1], axis=0) == 0.3, B[0] >= B[1] + 0.1],
    "symmetry": lambda B: B[:3] == B[:3].T,
    "signs": lambda B: [B[:3] >= 0, B[3:6] <= 0.2],
    "stable rows": lambda B: Stable(0.4)([B[:3].T, B[3:6].T]),
    "stable spectrum": lambda B: Stable(0.4, "spectral")([B[:3].T, B[3:6].T]),
    "row norm": lambda B: cp.norm(B[:-1], "inf") <= 0.3,
    "balls": lambda B: [cp.norm(B[:3] - 0.1, 2, axis=0) <= 0.2, 2 * cp.sum_squares(B[3:6]) <= 0.1],
    "box": lambda B: 3 * cp.norm(B[:-1], "inf", axis=1) <= 0.5,
    "rank": lambda B: cp.normNuc(B[:-1]) <= 0.5,
}
LOSSES = {
    "tube": lambda r: cp.pos(cp.abs(r) - 0.7),
    "wide tube": lambda r: cp.pos(cp.abs(r) - 5),
    "three slopes, shifted": lambda r: cp.maximum(-2 * r, 0.5 * r, 3 * r - 2.5) + 1,
    "berhu": lambda r: cp.abs(r) + cp.pos(cp.abs(r) - 2) ** 2 / 4,
    "kinks and curves": lambda r: cp.pos(cp.abs(r) - 0.7) + cp.huber(r - 0.2, 0.5) + 0.1 * r + 1,
    "expectile": lambda r: 0.8 * cp.pos(r) ** 2 + 0.2 * cp.neg(r) ** 2,
    "power": lambda r: cp.abs(r) ** 1.5,
    "squared tube": lambda r: cp.pos(cp.abs(r) - 0.7) ** 2,
    "overflowing": lambda r: cp.exp(r / 4) + cp.exp(-r / 4),
}
few = settings(max_examples=3)
seeds, commons = st.integers(0, 999), st.sampled_from([0.5, 3])


@pytest.mark.parametrize("name", PENALTIES)
@few
@given(seed=seeds, common=commons)
def test_penalties_that_can_be_read(name, seed, common):
    support = np.random.default_rng(seed).random((7, 3)) > 0.1
    problem = make(Squared(), penalty(PENALTIES[name]), seed=seed, common=common, support=support)
    assert not assert_optimal(problem, "numba", shares=(0.5, 0.03, 0)).coef[:, ~support].any()


@pytest.mark.parametrize("name", CONSTRAINTS)
@few
@given(seed=seeds, common=commons)
def test_constraints_that_can_be_read(name, seed, common):
    problem = make(Squared(), L1(), seed=seed, common=common, constraints=[CONSTRAINTS[name]])
    is_feasible = feasibility_test(problem)
    assert not is_feasible(solve(problem.replace(constraints=())).coef, 1e-3)
    for solver in ("numba", "auto"):
        assert all(is_feasible(b, 1e-7) for b in assert_optimal(problem, solver, shares=(0.5, 0.03, 0)).coef)


@pytest.mark.parametrize("level", [-5, 5])
def test_an_equality_binds_from_either_side(level):
    problem = make(Squared(), L1(), constraints=[lambda B: B[0, 0] == level])
    np.testing.assert_allclose(assert_optimal(problem).coef[:, 0, 0], level, rtol=1e-7)


def test_an_equality_survives_the_refit():
    model = SparseVAR(1, clean=False, constraints=lambda A: A[0][0, 1] == 0.9)
    assert model.fit(VARScenario(rows=150).draw(0).series).coef_[0, 0, 1] == pytest.approx(0.9)


@pytest.mark.parametrize("constraint", [lambda B: [], lambda B: B[0] <= np.array([-1, np.inf, np.inf])])
def test_constraints_that_are_empty_or_partly_infinite(constraint):
    assert_optimal(make(Squared(), L1(), constraints=[constraint]), shares=(0.1,))


@pytest.mark.parametrize("name", ["weighted groups", "largest of a row", "overlapping", "fused"])
def test_the_zeros_are_exact_and_are_clarabels(name):
    problem = make(Squared(), penalty(PENALTIES[name]), seed=2)
    lam = 0.85 * largest_lam(problem)
    zeros = [solve(problem, lam, solver, 1e-9).coef == 0 for solver in ("numba", "CLARABEL")]
    np.testing.assert_array_equal(*zeros)
    assert 0 < zeros[0].sum() < 18


@pytest.mark.parametrize(("own", "tol"), [(Huber(), 1e-6), (Absolute(), 1e-4)], ids=["Huber", "absolute"])
def test_other_losses_with_a_read_penalty_and_constraint(own, tol):
    problem = make(own, penalty(PENALTIES["fused"]), rows=400, constraints=[CONSTRAINTS["stable rows"]])
    assert_optimal(problem, "numba", tol)


def test_plain_norms_are_found_however_they_are_written():
    def written(b, w):
        rows = sum(w[j].min() * cp.norm(b[j]) for j in range(6))
        return cp.norm1(cp.multiply(w, b)) / 2 + cp.norm(b[:3].T, "fro") ** 2 + rows

    problem, b = make(Squared(), 3 * penalty(written) + L1()), np.random.default_rng(0).normal(size=(6, 3))
    defined = problem.penalty.expression(cp.Constant(b), problem.weights).value
    assert norms_of(problem).value(b) == pytest.approx(defined, rel=1e-12)


@pytest.mark.parametrize(
    "expression",
    [
        lambda b, w: cp.sum(cp.pos(b) ** 1.5),
        lambda b, w: cp.sum(cp.norm(b, "inf", axis=0) ** 2),
        lambda b, w: cp.pnorm(cp.vec(b, order="C"), 2.01),
        lambda b, w: cp.sum(cp.max(b, axis=1) - cp.min(b, axis=1)),
        lambda b, w: cp.sum(cp.pos(cp.abs(b) + 0.1) ** 2),
        lambda b, w: cp.sum(cp.maximum(cp.abs(b), 0.1) ** 2),
        lambda b, w: cp.norm1(b - cp.Variable()),
    ],
)
def test_look_alike_penalties_are_left_to_cvxpy(expression):
    assert "has no prox" in Fast().refusal(make(Squared(), penalty(expression)))


@pytest.mark.parametrize(
    "constraint",
    [
        lambda B: cp.norm1(B[0]) <= B[1, 0] + 1,
        lambda B: cp.sum(cp.norm(B, 2, axis=1)) <= 1,
        lambda B: cp.norm1(B[0]) + cp.sum_squares(B[1]) <= 0.1,
        lambda B: cp.sum(cp.pos(B)) <= 1,
        lambda B: cp.abs(B[0]) <= 0,
        lambda B: B[:3] + B[:3].T >> 0,
    ],
)
def test_look_alike_constraints_are_left_to_cvxpy(constraint):
    problem = make(Squared(), L1(), constraints=[constraint])
    assert "neither linear nor" in Fast().refusal(problem)
    assert_optimal(problem, shares=(0.03,))


@pytest.mark.parametrize(
    ("own", "twin"),
    [
        (loss(lambda r: cp.pos(r) + cp.neg(r)), Absolute()),
        (loss(lambda r: 0.5 * cp.abs(r) - 0.3 * r), Quantile(0.2)),
        (loss(lambda r: 4 * cp.huber(r / 2, 0.6)), Huber(1.2)),
        (loss(lambda r: cp.abs(r) ** 2), Squared()),
        (loss(lambda r: cp.huber(cp.norm(r, 2, axis=1), 2), "rows"), RowHuber(2)),
        (loss(lambda r: cp.norm(r, 2, axis=1), "rows"), Norm()),
    ],
)
def test_a_loss_with_a_dual_form_is_recognised(own, twin):
    assert own.dual_form() == pytest.approx(twin.dual_form(), rel=1e-12)
    assert_optimal(make(own, L1()))


@pytest.mark.parametrize(
    "own",
    [
        loss(lambda r: cp.abs(r) + 1e-6 * r**2),
        loss(lambda r: cp.abs(r) + cp.pos(r - 1e6)),
        loss(lambda r: cp.pos(cp.abs(r) - 1e-9)),
        loss(lambda r: cp.huber(r, np.sqrt(r.shape[1]))),
        loss(lambda r: cp.multiply(np.linspace(1, 2, r.shape[0])[:, None], cp.abs(r))),
        loss(lambda r: cp.multiply(np.array([[1, 1, 2]]), cp.abs(r))),
        loss(lambda r: cp.norm(r, 1, axis=1), "rows"),
    ],
)
def test_look_alike_losses_have_no_dual_form(own):
    assert own.dual_form() is None
    assert_optimal(make(own, L1()), shares=(0.1,))


@pytest.mark.parametrize("acts_on", ["cells", "rows"])
def test_a_loss_that_differs_only_for_later_series(acts_on):
    def weighted(r):
        squares = cp.multiply(np.where(np.arange(r.shape[1]) < 8, 1, 0.1)[None], r**2)
        return squares if acts_on == "cells" else cp.sum(squares, axis=1)

    assert loss(weighted, acts_on).dual_form() is None


@pytest.mark.parametrize("name", LOSSES)
@few
@given(seed=seeds, rows=st.sampled_from([40, 200]), tol=st.sampled_from([1e-4, 1e-6]))
def test_smooth_and_piecewise_losses(name, seed, rows, tol):
    row_weights = np.random.default_rng(seed).random(rows).round(1)
    cells = np.random.default_rng(seed).random((rows, 3)).round(1) if seed % 2 else None
    fields = {"row_weights": row_weights, "cell_weights": cells}
    assert_optimal(make(loss(LOSSES[name]), L1(), rows, seed=seed, **fields), "numba", tol)


def test_a_smooth_loss_of_each_rows_norm():
    own, row_weights = loss(lambda r: cp.norm(r, 2, axis=1) ** 1.5, "rows"), np.linspace(0, 2, 80)
    assert_optimal(make(own, L1(), row_weights=row_weights), "numba")


@pytest.mark.parametrize(
    "own",
    [
        loss(lambda r: cp.logistic(2 * r) - r + cp.pos(r - 0.3)),
        loss(lambda r: cp.multiply(np.array([[1, 1, 1.01]]), cp.abs(r) ** 1.5)),
        loss(lambda r: cp.abs(r) + (r - cp.mean(r)) ** 2),
        loss(lambda r: (cp.logistic(2 * r) - r) / r.shape[0]),
        loss(lambda r: cp.sum(r**4, axis=1), "rows"),
        loss(lambda r: cp.pos(cp.norm(r, 2, axis=1) - 1), "rows"),
    ],
)
def test_look_alike_losses_are_left_to_cvxpy(own):
    assert "neither a smooth" in Fast().refusal(make(own, L1()))


def test_terms_that_change_between_solves_are_read_again():
    chosen = {"size": 0.1}
    own = loss(lambda r: cp.huber(r, chosen["size"])), penalty(lambda b, w: cp.norm1(b - chosen["size"]))
    problem = make(*own, constraints=[lambda B: B[0] >= chosen["size"]])
    for chosen["size"] in (0.1, 1.0):
        assert_optimal(problem, "numba")


def test_a_users_twin_of_a_built_in_estimator_fits_the_same_model():
    series = VARScenario(rows=150).draw(0).series
    own = SparseVAR(1, loss=loss(lambda r: cp.huber(r, 1.345)), penalty=penalty(lasso)).fit(series)
    np.testing.assert_allclose(own.coef_, SparseVAR(1, loss=Huber()).fit(series).coef_, atol=1e-8)
    assert own.coef_.any()
