"""Recursive and long-run shocks, and what all schemes share."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.api import VAR

from robust_svar import OLSVAR, InputError, SparseVAR
from robust_svar.structural import LongRun, Recursive, Signs


def test_a_recursive_order_is_cholesky_on_the_reordered_columns(data, model):
    order = ["tbill", "gdp", "inflation", "unemployment"]
    shocks, theirs = model.identify(Recursive(order[:2])), VAR(data[order].to_numpy()).fit(2)
    rows = data.columns.get_indexer(order)
    assert list(shocks.names) == order
    assert_allclose(shocks.irf(8).values[:, rows], theirs.irf(8).orth_irfs, atol=1e-10)
    assert_allclose(shocks.fevd(8).values[:, rows], theirs.fevd(8).decomp.swapaxes(0, 1), atol=1e-10)
    expected = np.linalg.solve(np.linalg.cholesky(theirs.sigma_u), theirs.resid.T).T
    assert_allclose(shocks.series[2:], expected, atol=1e-10)
    assert shocks.series[:2].isna().all(axis=None)


def test_recursive_bands_are_the_model_s_orthogonal_ones(model):
    ours, expected = model.identify(Recursive()).irf(5, draws=50), model.irf(5, True, draws=50)
    assert_allclose([ours.lower, ours.upper], [expected.lower, expected.upper])


def test_long_run_shocks_have_the_closed_form(model):
    shocks = model.identify(LongRun(names=list("abcd")))
    total = np.linalg.inv(np.eye(4) - model.coef_.sum(axis=0))
    effects = np.linalg.cholesky(total @ model.sigma_.to_numpy() @ total.T)
    assert_allclose(shocks.long_run, effects, atol=1e-10)
    assert_allclose(shocks.impact, np.linalg.solve(total, effects), atol=1e-10)
    responses = shocks.irf(300, cumulative="gdp", draws=50, alpha=0.3)
    assert_allclose(responses.values[-1], effects * [[1], [0], [0], [0]], atol=1e-8)
    assert_allclose([responses.lower[-1, 0, 1:], responses.upper[-1, 0, 1:]], 0, atol=1e-4)


def test_a_long_run_order_is_that_of_the_reordered_columns(data, model):
    order = ["unemployment", "tbill", "gdp", "inflation"]
    expected = OLSVAR(2).fit(data[order]).identify(LongRun()).impact
    assert_allclose(model.identify(LongRun(order)).impact.loc[order], expected, atol=1e-10)


def test_shares_have_bands_between_zero_and_one(model):
    shares = model.identify(LongRun()).fevd(6, draws=50)
    assert (shares.lower >= 0).all()
    assert (shares.upper <= 1 + 1e-12).all()
    assert (shares.upper - shares.lower > 1e-3).all()


def test_a_shock_s_history_is_its_responses_summed(data, model):
    shocks = model.identify(Recursive())
    history, past = shocks.history(), shocks.series[2:].to_numpy()[::-1]
    assert_allclose(history.total, data, atol=1e-10)
    assert_allclose(
        history.values[-1, :, :4], np.einsum("hij,hj->ij", shocks.irf(199).values, past), atol=1e-10
    )
    assert_allclose(history.of("gdp")["baseline"][2:], model.forecast_from(data[:2], 200)["gdp"])


@pytest.mark.filterwarnings("ignore::robust_svar.Note")
def test_the_history_of_a_cleaned_fit_adds_up_and_sets_errors_apart(data):
    series, exog = data.iloc[:, :3].copy(), data[["tbill"]]
    series.iloc[100, 0], series.iloc[50, 1], series.iloc[70] = 500.0, np.nan, np.nan
    shocks = SparseVAR(2).fit(series, exog).identify(Signs({"demand": {"gdp": "+", "inflation": "+"}}))
    history = shocks.history()
    assert list(history.parts) == ["demand", "other shocks", "set aside", "baseline"]
    assert_allclose(history.total.where(series.notna()), series, atol=1e-9)
    assert history.of("gdp")["set aside"].iloc[100] == pytest.approx(500, abs=15)
    assert abs(shocks.series.iloc[100, 0]) < 4
    assert np.isnan(shocks.series.iloc[70, 0])


@pytest.mark.parametrize(
    ("scheme", "message"),
    [
        (Recursive(["gnp"]), "no series 'gnp'"),
        (Recursive(names=["one"]), "4 different names"),
        ("cholesky", "takes a scheme"),
        (Recursive, "takes a scheme"),
    ],
)
def test_bad_schemes_are_named(model, scheme, message):
    with pytest.raises(InputError, match=message):
        model.identify(scheme)


@pytest.mark.filterwarnings("ignore::robust_svar.Note")
def test_long_run_shocks_need_a_stable_fit():
    series = np.random.default_rng(0).normal(size=(100, 2)) + 1.08 ** np.arange(100)[:, None]
    with pytest.raises(InputError, match="stable"):
        OLSVAR(1).fit(series).identify(LongRun())
