"""Each model and each route to its optimum, against the problem written out by hand."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from problems import nlinear as lesson
from robust_svar import DLinear, InputError, Linear, LinearBlend, NLinear, Repeat, RLinear
from robust_svar.forecasters.windows import moments, residuals
from robust_svar.forecasters.windows.cutting import Windows, cut_windows
from robust_svar.forecasters.windows.features import Features
from robust_svar.problems import L1, Absolute, Huber, Loss, Norm, Quantile, RowHuber, Squared
from robust_svar.solvers import solve
from tests.user_terms import LogCosh, RowGroups

L, H = 14, 3


class DeadZone(Loss):
    def expression(self, r):
        return cp.pos(cp.abs(r) - 0.2)


class NearStepsFirst(Loss):
    def expression(self, r):
        return cp.huber(r @ np.diag([3.0, 1.0, 0.3]))


class Changes(Loss):
    """Not a function of each residual alone."""

    def expression(self, r):
        return cp.huber(r @ np.triu(np.ones((H, H))))


class WorstStep(Loss):
    acts_on = "rows"

    def expression(self, r):
        return cp.norm(r, "inf", axis=1)


@pytest.fixture
def series(seasonal):
    values = seasonal(110)
    return (values - values.mean(axis=0)) / values.std(axis=0)


def by_hand(kind, x):
    """The level, the penalised features, and whether there is an intercept."""
    mean, trend = x.mean(axis=1, keepdims=True), uniform_filter1d(x, 25, mode="nearest")
    return {
        Linear: (0, x, True),
        DLinear: (0, np.hstack([trend, x - trend]), True),
        NLinear: (x[:, -1:], x - x[:, -1:], False),
        RLinear: (mean, np.hstack([x - mean, np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)]), False),
    }[kind]


@pytest.mark.parametrize("individual", [False, True])
@pytest.mark.parametrize("kind", [Linear, DLinear, NLinear, RLinear])
def test_forecasts_match_scikit_learn_on_written_out_windows(kind, individual, series):
    from sklearn.linear_model import Ridge

    windows = sliding_window_view(series, 30 + H, axis=0)
    forecasts = kind(30, H, lam=2.0, individual=individual).fit(series).predict(windows[..., :30].mT)
    for channels in [[0], [1]] if individual else [[0, 1]]:
        rows = windows[:, channels].reshape(-1, 30 + H)
        level, X, intercept = by_hand(kind, rows[:, :30])
        expected = level + Ridge(2.0, fit_intercept=intercept).fit(X, rows[:, 30:] - level).predict(X)
        np.testing.assert_allclose(forecasts[..., channels].mT.reshape(-1, H), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("loss", "written", "gap"),
    [(Squared(), cp.square, 1e-8), (Huber(), lambda r: cp.huber(r, 1.345), 1e-6), (Absolute(), cp.abs, 1e-4)],
)
def test_nlinear_solves_the_lesson(loss, written, gap, series):
    model = NLinear(L, H, loss=loss, lam=3.0).fit(series)
    X, Y = lesson.windows(series, L, H)
    B, minimum = lesson.nlinear(X, Y, 3.0, written, model.step_scale_)
    ours = written((Y - X @ model.coef_) / model.step_scale_).value.sum() + 3.0 * np.sum(model.coef_**2)
    assert ours == pytest.approx(minimum, rel=gap)
    np.testing.assert_allclose(model.forecast(), lesson.forecast(series, B), atol=2 * gap**0.5)


@pytest.mark.parametrize(
    ("loss", "penalty", "gap"),
    [
        (Quantile(0.8), None, 1e-4),
        (LogCosh(), None, 1e-5),
        (DeadZone(), None, 1e-4),
        (NearStepsFirst(), None, 1e-5),
        (Changes(), None, 1e-6),
        (RowHuber(), None, 1e-6),
        (Huber("auto"), None, 1e-6),
        (Norm(), L1(), 1e-5),
        (WorstStep(), None, 1e-6),
        (Squared(), L1(), 1e-6),
        (Squared(), RowGroups(), 1e-6),
        (Huber(), L1(), 1e-5),
        (Huber(), RowGroups(), 1e-5),
        (Absolute(), L1(), 2e-4),
    ],
    ids=str,
)
def test_any_loss_and_penalty_reach_the_optimum_of_their_problem(loss, penalty, gap, series):
    model = Linear(8, H, loss=loss, penalty=penalty, lam=2.0).fit(series, validation=series[:H])
    problem = model.problem(series)
    assert problem.objective(model.coef_, 2.0) == pytest.approx(
        solve(problem, 2.0, "ECOS").objective, rel=gap
    )


def test_huber_and_lad_never_write_out_all_windows(seasonal, monkeypatch):
    built, matrix = [], Windows.matrix
    monkeypatch.setattr(Windows, "matrix", lambda *given: built.append(matrix(*given)) or built[-1])
    for loss in Huber(), Absolute(), LogCosh():
        NLinear(L, H, loss=loss).fit(seasonal(10_000))
    assert 0 < max(map(len, built)) < 4000  # a sample for the scale, of 20,000


def test_a_descent_that_stalls_hands_over_to_the_written_out_problem(series, monkeypatch):
    expected = NLinear(L, H, loss=Huber(), lam=1.0).fit(series).coef_
    monkeypatch.setattr("robust_svar.solvers.native.operator._MOST_PASSES", 1)
    np.testing.assert_allclose(NLinear(L, H, loss=Huber(), lam=1.0).fit(series).coef_, expected, atol=2e-3)


def test_a_named_solver_gives_the_same_fit(series):
    named, automatic = (NLinear(L, H, lam=1.0, solver=s).fit(series).coef_ for s in ("CLARABEL", "auto"))
    np.testing.assert_allclose(named, automatic, atol=1e-5)


@pytest.mark.parametrize("level", ["none", "last", "mean"])
def test_moments_and_gradient_match_the_written_out_windows_across_gaps_and_pieces(level, monkeypatch):
    monkeypatch.setattr(moments, "PIECE", 37)
    monkeypatch.setattr(residuals, "CELLS", 1)
    rng = np.random.default_rng(0)
    values, missing = rng.standard_normal((2, 200)), np.zeros((2, 200), dtype=bool)
    missing[1, 80:120] = True
    windows = cut_windows(values, missing, L, H)
    assert len(windows.runs) == 3
    features = Features(L, H, level, rng.standard_normal((L, 5)), spread=True, intercept=True)
    (X, Y), found = features.written_out(windows), moments.window_moments(windows, features)
    np.testing.assert_allclose(found.xx, X.T @ X, atol=1e-8)
    np.testing.assert_allclose(found.xy, X.T @ Y, atol=1e-8)

    B, scale = rng.standard_normal((7, H)), np.array([1.0, 2.0, 3.0])
    R = (Y - X @ B) / scale
    total, descent = residuals.Residuals(windows, features, scale).loss_and_descent(
        B, lambda r: (np.sum(r**4), r**3)
    )
    assert total == pytest.approx(np.sum(R**4))
    np.testing.assert_allclose(descent, X.T @ R**3 / scale)


@pytest.mark.parametrize(
    ("loss", "penalty"), [(Squared(), None), (Huber(), None), (Squared(), L1())], ids=str
)
def test_lam_is_best_on_the_validation_rows_which_are_not_fitted(loss, penalty, seasonal):
    values = seasonal(200) + 0.5 * np.random.default_rng(1).standard_normal((200, 2))

    def fit(lam, validation=values[80:]):
        return NLinear(24, H, loss=loss, penalty=penalty, lam=lam).fit(values[:80], validation=validation)

    def held_out_loss(model):
        return chosen.problem(values[80 - 24 :]).objective(model.coef_, 0.0)

    chosen = fit("auto")
    assert held_out_loss(chosen) < min(held_out_loss(fit(chosen.lam_ * factor)) for factor in (0.1, 10))
    np.testing.assert_allclose(fit(chosen.lam_, -values[80:]).coef_, chosen.coef_, atol=2e-3)


def test_without_validation_rows_the_tail_joins_the_fit(series):
    model = NLinear(L, H).fit(series)
    X, Y = lesson.windows(series, L, H)
    np.testing.assert_allclose(
        model.coef_, np.linalg.solve(X.T @ X + model.lam_ * np.eye(L), X.T @ Y), atol=1e-8
    )


@pytest.mark.parametrize("kind", [NLinear, LinearBlend])
def test_a_quantile_loss_forecasts_that_quantile(kind, seasonal):
    values = seasonal(1500, 1)
    windows = sliding_window_view(values[1000:], L + H, axis=0).mT
    forecasts = kind(L, H, loss=Quantile(0.9)).fit(values[:1000]).predict(windows[:, :L])
    assert np.mean(windows[:, L:] < forecasts) == pytest.approx(0.9, abs=0.04)


def test_the_blend_favours_members_that_see_the_season_and_channels_that_differ():
    rng, t = np.random.default_rng(0), np.arange(1200)
    values = np.column_stack([rng.standard_normal(p)[t % p] for p in (14, 17)])
    values += 0.2 * rng.standard_normal(values.shape)
    windows = sliding_window_view(values[900:], 46, axis=0).mT
    blend, single = (kind(40, 6).fit(values[:900]) for kind in (LinearBlend, NLinear))
    shares = blend.members_.groupby("lookback")["share"].sum()
    assert shares.sum() == pytest.approx(1)
    assert shares[10] < 0.01
    errors = [np.mean((model.predict(windows[:, :40]) - windows[:, 40:]) ** 2) for model in (blend, single)]
    assert errors[0] < 0.9 * errors[1]


def test_repeat_repeats_the_last_observed_value(series):
    np.testing.assert_allclose(Repeat(horizon=2).fit(series).forecast(), series[[-1, -1]])
    series[-3:, 0] = np.nan
    np.testing.assert_allclose(Repeat().fit(series).forecast()[-1], [series[-4, 0], series[-1, 1]])


def test_a_loss_that_is_not_convex_is_named(series):
    class Root(Loss):
        def expression(self, r):
            return cp.sqrt(r)

    with pytest.raises(InputError, match=r"Root.*not convex"):
        NLinear(L, H, loss=Root()).fit(series)
