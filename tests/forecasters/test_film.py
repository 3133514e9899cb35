import numpy as np
import pytest

from robust_svar import FiLM, RLinear
from robust_svar.forecasters import FrequencyLayer, LegendreProjection, RevIN


def test_the_bilinear_rule_gives_the_worked_values():
    Ad, Bd = LegendreProjection(3, 4).transition
    np.testing.assert_allclose(Bd, [0.239554, -0.601671, 0.445682], atol=1e-6)
    np.testing.assert_allclose(Ad[0], [0.760446, -0.200557, -0.089136], atol=1e-6)


def test_the_last_state_rebuilds_the_window_and_better_at_a_higher_order():
    u = np.sin(np.arange(600) / 15) + np.arange(600) / 300
    errors = []
    for order in 4, 32:
        projection = LegendreProjection(order, 200)
        state = projection.states(u)[-1]
        np.testing.assert_allclose(u @ projection.last_state_map(600), state, atol=1e-10)
        errors.append(np.abs(projection.reconstruct(state) - u[-200:]).max())
    assert errors[1] < 0.05 < 0.5 < errors[0]


def test_the_frequency_layer_keeps_low_modes_and_drops_the_rest():
    slow, fast = (np.cos(2 * np.pi * mode * np.arange(32) / 32)[:, None] * [1, 2] for mode in (3, 4))
    swap = FrequencyLayer(np.tile([[0j, 1], [1, 0]], (4, 1, 1)))
    np.testing.assert_allclose(swap(slow + fast), slow[:, ::-1], atol=1e-12)


def test_the_low_rank_layer_is_the_product_of_its_factors():
    layer, states = FrequencyLayer.random(6, 3, rank=2), np.random.default_rng(0).standard_normal((2, 10, 6))
    np.testing.assert_allclose(layer(states), FrequencyLayer(layer.down @ layer.weights @ layer.up)(states))
    assert np.linalg.matrix_rank(layer(states)[0]) == 2


def test_revin_standardises_and_is_undone():
    x, revin = 5 + 3 * np.random.default_rng(0).standard_normal((4, 20)), RevIN(2.0, -1.0)
    z = revin.normalise(x)
    np.testing.assert_allclose([z.mean(axis=1), z.std(axis=1)], [[-1] * 4, [2] * 4], atol=1e-5)
    np.testing.assert_allclose(revin.restore(z, x), x)


@pytest.mark.parametrize(
    ("lookback", "horizon", "order"), [(96, 20, 6), (60, 40, 8), (150, 12, 16), (30, 50, 4)]
)
def test_a_network_with_random_weights_lies_in_the_fitted_family(lookback, horizon, order):
    model = FiLM(lookback, horizon, order=order, modes=3)
    features, x = model._features(), np.random.default_rng(0).standard_normal((400, lookback))
    X = features.design(x, np.sqrt(x.var(axis=1, keepdims=True) + 1e-5))

    def miss(network):
        forecasts = network(x)
        coef = np.linalg.lstsq(X, forecasts - x.mean(axis=1, keepdims=True))[0]
        fitted = features.to_map(features.restrict(coef, X.T @ X))(x)
        return np.linalg.norm(fitted - forecasts) / np.linalg.norm(forecasts)

    assert miss(model.random_network(1)) < 1e-5
    assert miss(FiLM(lookback, horizon, order=3 * order, modes=6).random_network(1)) > 1e-2


def test_film_of_a_high_order_sees_the_whole_window(seasonal):
    film, plain = (kind(24, 12, lam=1.0).fit(seasonal()) for kind in (FiLM, RLinear))
    np.testing.assert_allclose(film.forecast(), plain.forecast(), atol=1e-8)


def test_forecasts_are_polynomials_of_degree_below_the_order(seasonal):
    forecast = FiLM(40, 20, order=4).fit(seasonal()).forecast()
    assert np.abs(np.diff(forecast, 4, axis=0)).max() < 1e-10 < np.abs(np.diff(forecast, 3, axis=0)).min()


def test_the_low_rank_fit_is_reduced_rank_ridge_regression(seasonal):
    model = FiLM(24, 8, rank=2, lam=50.0).fit(seasonal())
    problem = model.problem(seasonal())
    root = np.linalg.cholesky(problem.X.T @ problem.X + 50 * np.eye(len(model.coef_)))
    left, values, right = np.linalg.svd(np.linalg.solve(root, problem.X.T @ problem.Y))
    np.testing.assert_allclose(root.T @ model.coef_, left[:, :2] * values[:2] @ right[:2], atol=1e-8)
