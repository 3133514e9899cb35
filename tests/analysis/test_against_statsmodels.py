"""Unpenalised and uncleaned, the analysis is the textbook's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.api import VAR, adfuller

from robust_svar import OLSVAR
from robust_svar.datasets import load_macro

DATA = load_macro()


def close(found, expected):
    assert_allclose(np.asarray(found), expected, rtol=1e-8, atol=1e-10)


@pytest.fixture(scope="module", params=[1, 3])
def pair(request):
    return OLSVAR(request.param).fit(DATA), VAR(DATA.to_numpy()).fit(request.param)


def test_coefficients_and_forecast_intervals(pair):
    ours, theirs = pair
    close(ours.coef_, theirs.coefs)
    close(ours.forecast_interval(12, alpha=0.1), theirs.forecast_interval(theirs.endog, 12, alpha=0.1))
    close(ours.forecast_interval(4, history=DATA[:90]), theirs.forecast_interval(theirs.endog[:90], 4))


def test_responses_and_decomposition(pair):
    ours, theirs = pair
    expected = theirs.irf(10)
    close(ours.irf(10), expected.irfs)
    close(ours.irf(10, orthogonal=True), expected.orth_irfs)
    close(ours.irf(10, cumulative=True), expected.cum_effects)
    close(ours.irf(10, orthogonal=True, cumulative=True), expected.orth_cum_effects)
    close(ours.fevd(10), theirs.fevd(10).decomp.transpose(1, 0, 2))


def test_a_generalised_impulse_is_the_orthogonal_one_of_a_series_put_first(pair):
    ours, theirs = pair
    order = [3, 0, 1, 2, 4, 5]
    expected = VAR(theirs.endog[:, order]).fit(theirs.k_ar).irf(6).orth_irfs[:, :, 0]
    close(ours.irf(6, generalised=True).values[:, order, 3], expected)


def test_connectedness_and_its_windows(pair):
    ours, theirs = pair
    parts = np.sum((theirs.ma_rep(9) @ theirs.sigma_u) ** 2, axis=0) / theirs.sigma_u.diagonal()
    table, found = 100 * parts / parts.sum(axis=1, keepdims=True), ours.connectedness(10)
    close(found.table, table)
    close(found.total, 100 - np.trace(table) / 6)
    close(found.net, table.sum(axis=0) - 100)
    rolling, window = (
        ours.rolling_connectedness(80, stride=30),
        OLSVAR(ours.lags_).fit(DATA[-110:-30]).connectedness(),
    )
    close(rolling.at(DATA.index[-31]).table, window.table)
    close(rolling.net.iloc[-2], window.net)


def test_textbook_errors_and_granger_tests(pair):
    ours, theirs = pair
    table, names = ours.conf_int(robust=False), list(DATA.columns)
    close(table["debiased"], theirs.params[1:].T.ravel())
    close(table["std_error"], theirs.stderr[1:].T.ravel())
    joint = ours.granger_test(names[:2], names[3:5], robust=False)
    close(joint.statistic, theirs.test_causality([3, 4], [0, 1], kind="wald").test_statistic)
    pairs = ours.granger_tests(robust=False).set_index(["source", "target"])
    close(
        pairs.loc[(names[2], names[0]), "statistic"], theirs.test_causality(0, 2, kind="wald").test_statistic
    )


def test_diagnostics(pair):
    ours, theirs = pair
    close(np.abs(ours.roots()), np.sort(1 / np.abs(theirs.roots))[::-1])
    assert ours.is_stable()
    found, expected = ours.whiteness(12), theirs.test_whiteness(12, adjusted=True)
    close([found.statistic, found.df, found.p_value], [expected.test_statistic, expected.df, expected.pvalue])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_unit_roots(pair):
    close(pair[0].adf().iloc[2], tuple(adfuller(DATA.iloc[:, 2]))[:4])


def test_exogenous_variables():
    series, exog = DATA.to_numpy()[:, :4], DATA.to_numpy()[:, 4:]
    ours, theirs = OLSVAR(2).fit(series[:-5], exog[:-5]), VAR(series[:-5], exog[:-5]).fit(2)
    close(
        ours.forecast_interval(5, exog=exog[-5:]),
        theirs.forecast_interval(series[:-5], 5, exog_future=exog[-5:]),
    )
