import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from statsmodels.tsa.api import VAR

from robust_svar import (
    AL,
    HAL,
    LAL,
    OLSVAR,
    InputError,
    NonNegative,
    NonPositive,
    Note,
    SparseVAR,
    Stable,
    Zero,
)
from robust_svar.datasets import load_macro
from robust_svar.problems import (
    SCAD,
    ExogenousGroup,
    HLag,
    Huber,
    Nuclear,
    Quantile,
    SeriesGroup,
)
from robust_svar.studies import CellOutliers, VARScenario, sparse_process
from tests.user_terms import LogCosh, RowGroups

DRAW = VARScenario().draw(0)
FRAME = pd.DataFrame(DRAW.series, pd.date_range("2020-01-01", periods=500), list("abcdef"))


def test_least_squares_is_statsmodels_with_exogenous_lags():
    macro = load_macro()
    series, exog = macro.iloc[:, :4], macro[["tbill"]]
    both = np.c_[exog, exog.shift(1).fillna(0)]
    expected = VAR(series.to_numpy()[:-3], exog=both[:-3]).fit(2)
    model = OLSVAR(2, exog_lags=1).fit(series[:-3], exog)
    np.testing.assert_allclose(model.coef_, expected.coefs, atol=1e-9)
    np.testing.assert_allclose(np.c_[model.intercept_, model.exog_coef_], expected.coefs_exog, atol=1e-9)
    np.testing.assert_allclose(model.sigma_, expected.sigma_u, rtol=1e-9)
    np.testing.assert_allclose(model.predict(series[:-3], exog)[2:], expected.fittedvalues, atol=1e-8)
    forecast = model.forecast(3, exog)
    np.testing.assert_allclose(forecast, expected.forecast(series.to_numpy()[-5:-3], 3, both[-3:]), atol=1e-8)
    assert forecast.index.equals(series.index[-3:])
    assert list(model.exog_coef_.columns) == ["tbill", "tbill.L1"]


def test_the_presets_choose_lags_by_the_usual_bic():
    series = VARScenario(sparse_process(3, 3, strength=0.2), rows=1500).draw(0).series
    expected = VAR(series).select_order(5)
    model = OLSVAR(max_lags=5).fit(series)
    assert model.lags_ == expected.bic == 3
    np.testing.assert_allclose(np.diff(model.lag_scores_) / 1495, np.diff(expected.ics["bic"][1:]), atol=1e-8)


def test_the_default_finds_a_sparse_lag_among_many_series_despite_errors():
    draw = VARScenario(sparse_process(20, 2), 500, CellOutliers(10, 0.03)).draw(0)
    assert SparseVAR().fit(draw.series).lags_ == 2
    assert SparseVAR().fit(VARScenario(damage=CellOutliers(10, 0.03)).draw(0).series).lags_ == 1


@pytest.mark.parametrize("kind", [AL, LAL, HAL])
def test_the_papers_estimators_find_the_support_and_ecos_agrees(kind):
    model = kind(1).fit(DRAW.series)
    np.testing.assert_array_equal(model.coef_ != 0, DRAW.coef != 0)
    assert model.fit_.first_stage.solver == "numba"
    conic = kind(1, lam=model.lam_, solver="ECOS").fit(DRAW.series)
    assert conic.fit_.first_stage.solver == "ECOS"
    np.testing.assert_allclose(conic.coef_, model.coef_, atol=1e-6)


def test_a_users_terms_work_with_cleaning_cv_cloning_and_pickling():
    series = DRAW.series[:250, [0, 3, 1]].copy()
    series[100, 0] = 50
    model = clone(SparseVAR(1, loss=LogCosh(), penalty=RowGroups(), lam="1se", cv=3)).fit(series)
    assert model.outliers_[100, 0]
    assert not model.coef_[0, :, 2].any()
    np.testing.assert_allclose(model.coef_[0], DRAW.coef[0][np.ix_([0, 3, 1], [0, 3, 1])], atol=0.2)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).forecast(2), model.forecast(2))


@pytest.mark.parametrize(
    "penalty", [HLag("elementwise"), SeriesGroup(), SCAD()], ids=["HLag", "series", "SCAD"]
)
def test_structured_penalties_work_with_cleaning_and_a_robust_loss(penalty):
    draw = VARScenario(damage=CellOutliers(8, 0.02)).draw(1)
    model = SparseVAR(2, loss=Huber(), penalty=penalty).fit(draw.series)
    links = model.coef_.any(axis=0)
    assert links[draw.coef[0] != 0].all()
    assert links.sum() <= 9
    assert np.sqrt(np.mean((model.coef_[0] - draw.coef[0]) ** 2)) < 0.04


def test_an_exogenous_group_drops_a_useless_column_from_every_equation():
    exog = np.random.default_rng(0).standard_normal((500, 2))
    series = DRAW.series + 0.0
    series[:, 1] += exog[:, 0]
    model = SparseVAR(1, penalty=ExogenousGroup()).fit(series, exog)
    assert model.exog_coef_[:, 0].all()
    assert not model.exog_coef_[:, 1].any()


def test_the_nuclear_norm_gives_a_low_rank():
    assert np.linalg.matrix_rank(SparseVAR(1, penalty=Nuclear(), lam=150).fit(DRAW.series).coef_[0], 1e-8) < 6


def test_shrinking_toward_a_random_walk():
    walks = np.random.default_rng(0).standard_normal((300, 3)).cumsum(axis=0)
    model = SparseVAR(2, shrink_to="random-walk", lam=1e9).fit(walks)
    np.testing.assert_allclose(model.coef_, [np.eye(3), np.zeros((3, 3))], atol=1e-12)


def test_restrictions_by_name_hold_through_the_refit():
    restrictions = [Zero("a", "d"), NonNegative("e", "c"), NonPositive(target="b", lag=1)]
    coef = SparseVAR(1, lam=1.0, constraints=restrictions).fit(FRAME).coef_[0]
    assert coef[3, 0] == coef[2, 4] == 0
    assert coef[1].max() == 0
    assert coef[0, 0] == pytest.approx(0.8, abs=0.15)
    with pytest.raises(InputError, match="'z'"):
        SparseVAR(1, constraints=Zero("z")).fit(FRAME)


def test_a_users_constraint_is_in_the_datas_units():
    scaled = FRAME * [1, 1, 1, 100, 1, 1]
    model = AL(1, lam=5.0, constraints=lambda A: A[0][3, 0] <= 20).fit(scaled)
    assert model.coef_[0, 3, 0] == pytest.approx(20, rel=1e-5)


@pytest.mark.parametrize("norm", ["rows", "spectral"])
def test_the_norm_bound_makes_an_explosive_fit_stable(norm):
    growth = np.random.default_rng(0).standard_normal((120, 2)) + 1.04 ** np.arange(120)[:, None] * [1, 2]
    with pytest.warns(Note, match="not stable"):
        OLSVAR(2).fit(growth)
    assert abs(OLSVAR(2, constraints=Stable(0.95, norm)).fit(growth).dynamics_.roots()[0]) < 1


def test_results_are_labelled_and_the_summary_reads_as_equations():
    model = SparseVAR(1).fit(FRAME)
    assert model.forecast(2).index[0] == FRAME.index[-1] + pd.Timedelta(days=1)
    assert model.sigma_.index.equals(FRAME.columns)
    row = model.coef_table().set_index(["equation", "source", "lag"]).loc["d", "a", 1]
    assert row["coef"] == model.coef_[0, 3, 0]
    assert f"+ {row['coef']:.3g} a[t-1]" in model.summary()


def test_no_intercept():
    model = OLSVAR(1, intercept=False).fit(DRAW.series + 3)
    np.testing.assert_allclose(model.coef_, VAR(DRAW.series + 3).fit(1, trend="n").coefs, atol=1e-9)
    assert not model.intercept_.any()


def test_white_noise_mostly_gets_an_empty_model():
    noises = np.random.default_rng(0).standard_normal((20, 200, 2))
    assert sum(SparseVAR(1).fit(noise).coef_.any() for noise in noises) <= 3


def test_a_quantile_loss_fits_each_series_own_quantile():
    model = SparseVAR(1, loss=Quantile(0.9), lam=5.0).fit(DRAW.series)
    np.testing.assert_allclose((DRAW.series < model.predict(DRAW.series))[1:].mean(axis=0), 0.9, atol=0.02)
    np.testing.assert_allclose(model.sigma_.diagonal(), 1, atol=0.25)


@pytest.mark.filterwarnings("ignore::robust_svar.Note")
@pytest.mark.parametrize("kind", [SparseVAR, HAL, LAL])
def test_a_series_that_is_exactly_predictable(kind):
    series = np.c_[DRAW.series[:200, :2], np.arange(200)]
    assert kind(1).fit(series).forecast(1)[0, 2] == pytest.approx(200)


def test_a_sign_restriction_does_not_cancel_the_random_walk():
    walks = np.random.default_rng(0).standard_normal((200, 3)).cumsum(axis=0)
    model = SparseVAR(1, shrink_to="random-walk", lam=1e9, constraints=NonNegative()).fit(walks)
    np.testing.assert_allclose(model.coef_[0], np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": Zero(lag=5)}, "matches no coefficient"),
        ({"constraints": Stable}, r"Stable\(\)"),
        ({"exog_lags": 2}, "no exog"),
        ({"penalty": ExogenousGroup()}, "touches no coefficient"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        SparseVAR(1, **options).fit(DRAW.series)
