"""Terms put together at random from CVXPY's atoms, with domains, constants and variables of their own.

Whatever route `solver="auto"` takes, it must reach the optimum that plain CVXPY finds.
"""

import cvxpy as cp
import numpy as np
import pytest

from robust_svar.problems import Problem
from robust_svar.solvers import solve
from tests.solvers.test_own_terms import loss, penalty

# Each takes an affine expression and a positive constant.
EVERYWHERE = [
    lambda x, c: cp.abs(x),
    lambda x, c: cp.square(x),
    lambda x, c: cp.huber(x, c),
    lambda x, c: cp.maximum(x, -c * x),
    lambda x, c: cp.pos(cp.abs(x) - c),
    lambda x, c: cp.pos(x) ** 2 + c * cp.neg(x),
    lambda x, c: cp.abs(x) ** 1.5,
    lambda x, c: cp.logistic(2 * x) - x,
    lambda x, c: cp.square(x - (shift := cp.Variable(x.shape))) + c * cp.abs(shift),
    lambda x, c: cp.abs(x - (level := cp.Variable())) + c * cp.square(level),
]
ON_A_DOMAIN = [
    lambda x, c: cp.inv_pos(x + c) + x,
    lambda x, c: (x + c) ** 1.5,
    lambda x, c: x - cp.log(x + c),
    lambda x, c: cp.square(x) + cp.transforms.indicator([x <= c]),
]
OF_ALL = [
    lambda x, c: cp.norm(x, 2, axis=0),
    lambda x, c: cp.norm(x, "inf", axis=1),
    lambda x, c: cp.sum_largest(cp.abs(x), 2),
    lambda x, c: cp.quad_form(x[:, 0], np.eye(x.shape[0]) + c),
    lambda x, c: cp.norm(x - (part := cp.Variable(x.shape)), "fro") + c * cp.norm1(part) / 3,
]
MAPS = [lambda b: b, lambda b: b[1:] - b[:-1], lambda b: b[::2].T, lambda b: 2 * b - 0.1]


def random_terms(rng):
    def drawn(atoms, maps, most):
        picks = [
            (atoms[rng.integers(len(atoms))], maps[rng.integers(len(maps))], *rng.uniform(0.3, 2, 2))
            for _ in range(rng.integers(1, most + 1))
        ]
        return lambda x: [weight * atom(mapped(x), c) for atom, mapped, weight, c in picks]

    fits = drawn(EVERYWHERE, [lambda r: r, lambda r: r, lambda r: r / 2 - 0.2], 2)
    costs, limits = (
        drawn(EVERYWHERE + ON_A_DOMAIN + OF_ALL, MAPS, 3),
        drawn(EVERYWHERE + ON_A_DOMAIN[:3], MAPS[:3], 1),
    )
    constant, is_constrained = rng.choice([0.0, 2.0]), rng.random() < 0.4
    at_zero = cp.Problem(cp.Minimize(cp.sum(limits(cp.Constant(np.zeros((4, 2))))[0]))).solve("CLARABEL")
    return (
        lambda r: sum(fits(r)) + constant,
        lambda b, w=None: sum(map(cp.sum, costs(b))) + constant,
        [lambda B: cp.sum(limits(B[:-1])[0]) <= at_zero + 0.5] if is_constrained else [],
    )


def holds_to_the_declaration(seed):
    rng = np.random.default_rng(seed)
    fit, cost, constraints = random_terms(rng)
    X = np.c_[rng.standard_normal((50, 4)), np.ones(50)]
    Y, W = X[:, :2] * [1, -1] + rng.standard_t(3, (50, 2)), np.eye(2) + 0.2 * rng.standard_normal((2, 2))
    lam, weights = rng.choice([0.5, 8.0]), rng.uniform(0.5, 2, 50)

    def least(B, constraints):
        objective = cp.sum(weights @ fit((Y - X @ B) @ W)) + lam * cost(B[:-1])
        declared = cp.Problem(cp.Minimize(objective), constraints)
        declared.solve("CLARABEL", max_step_fraction=0.9)
        return declared.solution.opt_val  # the expression itself is NaN a hair outside its domain

    B = cp.Variable((5, 2))
    best = least(B, [each(B) for each in constraints])
    fields = {"whitener": W, "row_weights": weights, "constraints": constraints, "unpenalised": 1}
    found = solve(Problem(X, Y, loss(fit), penalty(cost), **fields), lam)
    # Pinning a variable, unlike putting in a constant, makes CVXPY enforce the domains and the constraints.
    reached = least(B, [cp.abs(B - found.coef) <= 1e-7, *(each(B) for each in constraints)])
    assert reached == pytest.approx(best, rel=1e-5)
    assert found.objective == pytest.approx(best, rel=1e-5)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate", "ignore:invalid value")
@pytest.mark.parametrize("seed", [*range(16), 65, 87])  # the last two end on the edge of a domain
def test_auto_reaches_the_optimum_of_random_terms(seed):
    holds_to_the_declaration(seed)
