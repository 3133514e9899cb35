import cvxpy as cp
import numpy as np
import pytest
from sklearn.linear_model import Ridge as SklearnRidge

from robust_svar import InputError
from robust_svar.drivers import (
    BlockFolds,
    Recipe,
    RollingFolds,
    Sample,
    adaptive_weights,
    fit_penalised,
    fit_problem,
    inverse_root,
    largest_lam,
    pilot_fit,
    refit,
    residual_scale,
    select_lam,
    shrink_covariance,
    standardise,
    whiten,
)
from robust_svar.drivers.folds import fold_problems
from robust_svar.drivers.pilot import robust_pilot, sample_pilot
from robust_svar.drivers.refit import sparsity_of
from robust_svar.problems import (
    L1,
    Absolute,
    HLag,
    Huber,
    LagGroup,
    Norm,
    Nuclear,
    Penalty,
    Problem,
    Quantile,
    Ridge,
    Squared,
)
from robust_svar.solvers import solve, solve_path
from tests.user_terms import RowGroups

TRUE = np.zeros((6, 3))
TRUE[[0, 1, 4], [0, 1, 2]] = 1.0, -0.7, 0.8
MIX = np.array([[1, 0.5, 0], [0, 1, 0.5], [0, 0, 1]])


def draw(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 6))
    return X, X @ TRUE + rng.standard_normal((rows, 3)) @ MIX


def with_ones(X, Y, **fields):
    return Problem(np.c_[X, np.ones(len(X))], Y, unpenalised=1, **fields)


def test_standardise_gives_the_usual_figures_and_ignores_a_wild_value():
    X, _ = draw()
    np.testing.assert_allclose(standardise(X), [X.mean(0), X.std(0)], atol=1e-12)
    X[3, 0] = 1e9
    assert standardise(X).scale[0] < 1.2


def test_the_pilot_is_least_squares_and_ridge_where_rows_are_few():
    X, Y = draw()
    problem = with_ones(X, Y)
    np.testing.assert_allclose(pilot_fit(problem.moments, 200, 3, 1).coef, np.linalg.lstsq(problem.X, Y)[0])
    few = pilot_fit(with_ones(X[:12], Y[:12]).moments, 12, 3, 1)
    assert few.ridge > 0
    np.testing.assert_allclose(few.coef[:-1], SklearnRidge(few.ridge).fit(X[:12], Y[:12]).coef_.T)


def test_a_pilot_of_zero_keeps_its_coefficient_at_zero():
    X, Y = draw()
    coef = solve(Problem(X, Y, weights=adaptive_weights(np.where(TRUE == 1, 0, 1.0))), 0.1).coef
    assert (coef == 0).tolist() == (TRUE == 1).tolist()


def test_whitening_gives_unit_covariance_and_hubers_loss_a_robust_scale():
    X, Y = draw(2000)
    white = whiten(Sample(Problem(X, Y)), TRUE, 0).problem
    np.testing.assert_allclose(white.residuals(TRUE).T @ white.residuals(TRUE) / 2000, np.eye(3), atol=1e-10)
    np.testing.assert_allclose(white.W, white.W.T)
    Y[::20] += 30
    scaled = whiten(Sample(Problem(X, Y, Huber())), TRUE, 0).problem.residuals(TRUE)
    assert np.median(np.median(abs(scaled), axis=0)) == pytest.approx(0.6745)
    assert residual_scale(scaled) == pytest.approx(1)


def test_a_singular_covariance_is_shrunk_until_it_can_whiten():
    residuals = np.random.default_rng(0).standard_normal((4, 9))
    sigma = shrink_covariance(singular := residuals.T @ residuals, 4)
    np.testing.assert_allclose(sigma.diagonal(), singular.diagonal())
    np.testing.assert_allclose(inverse_root(sigma) @ sigma @ inverse_root(sigma), np.eye(9), atol=1e-9)


class OwnL1(Penalty):
    def expression(self, b, weights):
        return cp.sum(cp.abs(cp.multiply(weights, b)))


class OwnNuclear(Penalty):
    def expression(self, b, weights):
        return cp.normNuc(b)


@pytest.mark.parametrize(
    "penalty", [L1(), HLag(), Nuclear(), RowGroups()], ids=lambda each: type(each).__name__
)
@pytest.mark.parametrize("loss", [Squared(), Huber(), Norm()], ids=lambda each: type(each).__name__)
def test_the_largest_lam_just_empties_the_model(loss, penalty):
    problem = with_ones(*draw(80), loss=loss, penalty=penalty)
    empty, next_to_it = solve_path(problem, largest_lam(problem) * np.array([1.01, 0.9]), tol=1e-8).coef[
        :, :-1
    ]
    assert abs(empty).max() < 1e-6 < 1e-3 < abs(next_to_it).max()


def test_the_kind_of_a_users_penalty_is_found_by_trial():
    kinds = [sparsity_of(Problem(*draw(), penalty=each)) for each in (OwnL1(), RowGroups(), OwnNuclear())]
    assert kinds == ["entries", "groups", "none"]


def test_block_folds_partition_the_rows_and_rolling_folds_train_on_the_past():
    sample = Sample(Problem(np.arange(23.0), np.arange(23.0), Huber()))
    blocks = [(a.X[:, 0], b.X[:, 0], share) for a, b, share in fold_problems(sample, BlockFolds(4))]
    assert np.concatenate([held for _, held, _ in blocks]).tolist() == list(range(23))
    for training, held, share in blocks:
        assert sorted([*training, *held]) == list(range(23))
        assert share == pytest.approx(len(training) / 23)
    for training, held, _ in fold_problems(sample, RollingFolds(3)):
        assert training.X[:, 0].tolist() == list(range(int(held.X[0, 0])))


@pytest.mark.parametrize("loss", [Squared(), Huber()], ids=["squared", "Huber"])
def test_the_cross_validated_minimum_is_that_of_a_plain_loop(loss):
    problem = with_ones(*draw(100), loss=loss)
    selection = select_lam(problem, Recipe(lam="min", cv=5, tol=1e-10))
    errors = np.zeros(len(selection.lams))
    for held in np.split(np.arange(100), 5):
        path = solve_path(problem.take(np.setdiff1d(np.arange(100), held)), 0.8 * selection.lams, "CLARABEL")
        errors += [problem.take(held).objective(coef, 0) for coef in path.coef]
    np.testing.assert_allclose(selection.score / selection.score[0], errors / errors[0], rtol=1e-4)
    assert selection.lam == selection.lams[errors.argmin()]
    assert select_lam(problem, Recipe(lam="1se", cv=5)).lam > selection.lam


def test_the_refit_is_generalised_least_squares_on_the_support():
    X, Y = draw()
    W, kept = np.linalg.inv(MIX), (TRUE != 0).ravel(order="F")
    expected = np.linalg.lstsq(np.kron(W.T, X)[:, kept], (Y @ W).ravel(order="F"))[0]
    coef = refit(Problem(X, Y, Absolute(), whitener=W), 0.1 * TRUE).ravel(order="F")
    np.testing.assert_allclose(coef[kept], expected, atol=1e-4)
    assert not coef[~kept].any()


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe(),
        Recipe(lam="bic"),
        Recipe(cv=RollingFolds(5)),
        Recipe(lam=[3, 30, 1e5]),
        Recipe(Huber("auto")),
        Recipe(Norm()),
    ],
)
def test_each_rule_finds_the_support(recipe):
    X, Y = draw(400)
    fit = fit_penalised(1e3 * X + 5, Y - 2, recipe)
    np.testing.assert_array_equal(fit.coef != 0, TRUE != 0)
    np.testing.assert_allclose(1e3 * fit.coef, TRUE, atol=0.15)
    np.testing.assert_allclose(fit.sigma, MIX.T @ MIX, atol=0.25)


@pytest.mark.parametrize(
    "penalty", [Ridge(), Nuclear(), LagGroup() + Nuclear()], ids=["ridge", "nuclear", "sum"]
)
def test_no_refit_undoes_a_penalty_without_a_support(penalty):
    fit = fit_penalised(*draw(), Recipe(penalty=penalty, lam=50.0)).standardised
    assert fit.refit_problem is None
    np.testing.assert_array_equal(fit.coef, fit.first_stage.coef)


def test_a_quantile_fit_keeps_its_quantile_through_the_refit():
    X, Y = draw(400)
    fit = fit_penalised(X, Y[:, 0], Recipe(Quantile(0.9)))
    assert np.mean(Y[:, 0] < X @ fit.coef[:, 0] + fit.intercept[0]) == pytest.approx(0.9, abs=0.01)


def test_more_coefficients_than_rows():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((50, 120))
    fit = fit_penalised(X, X[:, :2] @ [[3, 0], [0, -2]] + rng.standard_normal((50, 2)))
    np.testing.assert_allclose(fit.coef[:2], [[3, 0], [0, -2]], atol=0.5)
    assert np.count_nonzero(fit.coef) <= 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lam": "best"}, "lam must be"),
        ({"lam": -1}, "not negative"),
        ({"cv": 1}, "folds"),
        ({"refit": "ols"}, "refit"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Recipe(**options)


@pytest.mark.parametrize("loss", [Squared(), Huber()], ids=["squared", "Huber"])
def test_what_a_cell_without_weight_holds_changes_nothing(loss):
    X, Y = draw(300)
    weights = (np.random.default_rng(1).random(Y.shape) > 0.3).astype(float)
    fits = [
        fit_problem(with_ones(X, np.where(weights, Y, filler), cell_weights=weights), Recipe(loss))
        for filler in (0.0, 50.0)
    ]
    np.testing.assert_allclose(fits[0].coef, fits[1].coef, atol=1e-4)
    np.testing.assert_array_equal(fits[1].coef[:-1] != 0, TRUE != 0)
    np.testing.assert_allclose(fits[1].sigma.diagonal(), (MIX.T @ MIX).diagonal(), rtol=0.25)


def test_with_cell_weights_the_pilot_and_the_refit_are_weighted_least_squares_by_equation():
    X, Y = draw()
    weights = np.random.default_rng(1).uniform(0, 1, Y.shape)
    problem, roots = with_ones(X, Y, cell_weights=weights), np.sqrt(weights)
    pilot, fit = sample_pilot(Sample(problem)), fit_problem(problem, Recipe())
    for j in range(3):
        for coef in (pilot.coef[:, j], fit.coef[:, j]):
            expected = np.linalg.lstsq(roots[:, [j]] * problem.X[:, coef != 0], roots[:, j] * Y[:, j])[0]
            np.testing.assert_allclose(coef[coef != 0], expected, atol=1e-5)
    assert np.count_nonzero(fit.coef[:-1]) == 3


def test_outliers_do_not_set_the_weights_of_a_robust_fit():
    X, Y = draw(300)
    Y[:12, 0] -= 25 * X[:12, 0]
    plain = sample_pilot(sample := Sample(with_ones(X, Y, loss=Huber())))
    assert plain.coef[0, 0] < 0
    assert robust_pilot(sample, plain).coef[0, 0] == pytest.approx(1, abs=0.2)
