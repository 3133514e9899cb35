import re
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from robust_svar import problems
from robust_svar.errors import InputError
from robust_svar.problems import Absolute, Huber, Loss, Norm, Nuclear, Penalty, Problem, Quantile, Squared
from robust_svar.problems.printing.notation import Notation
from robust_svar.solvers import explain, solve
from tests.user_terms import LogCosh, RowGroups


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 5))
    Y = X[:, :2] + rng.standard_t(3, (30, 2))
    return Problem(X, Y, whitener=np.eye(2) + 0.2, weights=rng.uniform(0.5, 2, (4, 2)), unpenalised=1)


def test_users_terms_and_constraints_are_written_out(problem):
    own = problem.replace(loss=LogCosh(), penalty=RowGroups(), constraints=[lambda b: cp.norm1(b[0]) <= 2])
    assert "loss(r) = log(1 + exp(2 * r)) - r" in str(own)
    assert "penalty(b) = sum(||w * b||_2 of each row)" in str(own)
    assert "subject to  ||B[0, :]||_1 <= 2" in str(own)
    assert r"\log\left(1 + e^{2 \cdot r}\right)" in own._repr_latex_()


def test_a_subclass_is_not_shown_as_its_parent(problem):
    @dataclass(frozen=True)
    class Cubic(Huber):
        def expression(self, r):
            return cp.abs(r) ** 3

    assert "loss(r) = |r|^3\n" in str(problem.replace(loss=Cubic()))


@pytest.mark.parametrize(
    "build",
    [
        lambda r: -(r - 1) * 2 - (r + 3) / 4,
        lambda r: r - (r - cp.square(-r)) - (-2) * r,
        lambda r: cp.square(cp.square(r) / 2) / (3 * cp.exp(r)) - (-r + 1),
        lambda r: cp.maximum(cp.huber(r, 0.5), cp.logistic(1e-7 - r)),
    ],
)
def test_the_printed_text_is_the_same_function(build):
    text = Notation({})(build(cp.Variable(name="r"))).text
    names = {"max": max, "exp": np.exp, "log": np.log, "huber": lambda r, M: 2 * special.huber(M, r)}
    for r in (-1.3, 2.1):
        assert eval(text.replace("^", "**"), names | {"r": r}) == pytest.approx(build(cp.Constant(r)).value)


def test_every_built_in_term_has_balanced_latex(problem):
    terms = [getattr(problems, name) for name in problems.__all__]
    kinds = [each for each in terms if isinstance(each, type) and issubclass(each, Loss | Penalty)]
    rows = len(problem.weights)
    arguments = {
        "GroupLasso": [range(rows)],
        "LatentGroupLasso": [range(rows)],
        "QuadraticForm": [np.eye(rows)],
    }
    for kind in set(kinds) - {Loss, Penalty, problems.NonConvexLoss, problems.SumOfParts}:
        term = kind(*arguments.get(kind.__name__, []))
        latex = problem.replace(**{"loss" if issubclass(kind, Loss) else "penalty": term}).latex()
        assert latex.count("{") == latex.count("}")
        assert len(re.findall(r"\\left\b", latex)) == len(re.findall(r"\\right\b", latex))
        assert "C_{1}" not in latex  # which would mean that it has no formula of its own


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({"loss": Squared()}, "QP"),
        ({"loss": Absolute()}, "LP"),
        ({"loss": Quantile(0.3), "row_weights": np.linspace(1, 3, 30)}, "LP"),
        ({"loss": Huber()}, "QP"),
        ({"constraints": [lambda b: [cp.abs(b) <= (bound := cp.Variable()), bound <= 0.5]]}, "QP"),
        ({"loss": Norm()}, "SOCP"),
        ({"penalty": RowGroups()}, "SOCP"),
        ({"penalty": Nuclear()}, "SDP"),
        ({"loss": LogCosh(), "signs": np.ones((5, 2))}, "CP"),
    ],
)
def test_explain_names_the_class_and_tells_an_optimum_from_a_near_miss(problem, change, kind):
    problem = problem.replace(**change)
    told = explain(problem, 0.5)
    assert told.problem_class == kind
    assert max(told.conditions.values()) < 1e-5
    assert max(explain(problem, 0.5, coef=1.1 * told.solution.coef).conditions.values()) > 1e-4
    declared = problem.declare()
    declared.lam.value = 1.0
    assert told.size.variables == len(declared.problem.get_problem_data("CLARABEL")[0]["c"])
    assert told.solution.solver in repr(told)


@pytest.mark.parametrize("unit", [1.0, 1e6])
def test_the_duals_of_an_lp_solve_its_dual(problem, unit):
    problem = problem.replace(X=unit * problem.X, Y=unit * problem.Y, loss=Absolute())
    told = explain(problem, 4 * unit)
    assert np.abs(told.duals.residuals).max() <= 1 + 1e-6
    assert (np.abs(told.duals.coef[:4]) <= 4 * unit * problem.weights * (1 + 1e-6)).all()
    dual_objective = np.sum(told.duals.residuals * (problem.Y @ problem.W))
    assert dual_objective == pytest.approx(told.solution.objective, rel=1e-6)


def test_a_multiplier_is_the_price_of_its_constraint(problem):
    def capped(cap):
        return problem.replace(constraints=[lambda b: cp.sum(b) <= cap])

    price = (solve(capped(-0.01), 2).objective - solve(capped(0.01), 2).objective) / 0.02
    assert explain(capped(0), 2).duals.constraints[0] == pytest.approx(price, rel=1e-2)


@given(st.integers(0, 999), st.booleans())
def test_no_perturbation_beats_the_worst_case(seed, exact_fit):
    rng = np.random.default_rng(seed)
    X, coef, radii = rng.normal(size=(8, 3)), rng.normal(size=3) * [1, 0, 1], rng.uniform(0, 2, 3)
    y = X @ coef + (0 if exact_fit else rng.normal(size=8))
    worst = problems.worst_case(X, y, coef, radii)
    assert (np.linalg.norm(worst.perturbation, axis=0) <= radii + 1e-12).all()
    identity = np.linalg.norm(y - X @ coef) + radii @ np.abs(coef)
    assert np.linalg.norm(y - (X + worst.perturbation) @ coef) == pytest.approx(identity)
    assert worst.residual_norm == pytest.approx(worst.bound) == identity
    others = worst.perturbation + 0.1 * rng.normal(size=(200, 8, 3))
    others *= radii / np.linalg.norm(others, axis=1, keepdims=True)
    assert np.linalg.norm(y - (X + others) @ coef, axis=1).max() <= identity


def test_bad_arguments_are_named(problem):
    with pytest.raises(InputError, match="one equation"):
        problems.worst_case(problem.X, problem.Y, np.ones(5), 1)
    with pytest.raises(InputError, match="shape"):
        explain(problem, 1, coef=np.ones((2, 5)))
