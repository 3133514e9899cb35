import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.coint_tables import c_sjt
from statsmodels.tsa.vector_ar.vecm import VECM, coint_johansen

from robust_svar import OLSVAR, InputError, SparseVAR
from robust_svar.datasets import load_macro
from robust_svar.var.analysis.error_correction import trace_p_values

pytestmark = pytest.mark.filterwarnings("ignore::robust_svar.Note")
LEVELS = np.log(load_macro(levels=True)[["realgdp", "realcons", "realinv", "realdpi"]]) * [1, 10, 100, 1]


@pytest.mark.parametrize(("lags", "rank", "intercept"), [(3, 1, True), (1, 2, True), (2, 2, False)])
def test_the_relations_and_speeds_are_statsmodels(lags, rank, intercept):
    model = OLSVAR(lags, intercept=intercept).fit(LEVELS)
    ours = model.error_correction(rank)
    theirs = VECM(
        LEVELS.to_numpy(), k_ar_diff=lags - 1, coint_rank=rank, deterministic="co" * intercept
    ).fit()
    assert_allclose(ours.relations, theirs.beta, rtol=1e-5, atol=1e-9)
    assert_allclose(ours.adjustment, theirs.alpha, rtol=1e-5)
    assert_allclose(ours.adjustment_se, theirs.stderr_alpha, rtol=1e-4)
    errors = [np.sort(each, axis=None) for each in (ours.relations_se, theirs.stderr_beta)]
    assert_allclose(*errors, rtol=1e-4)  # statsmodels lays them out in the wrong order past one relation
    assert_allclose(ours.gaps, (LEVELS - LEVELS.mean()) @ theirs.beta, atol=1e-4)
    assert_allclose(model.error_correction(4).adjustment, ours.pi, rtol=1e-5)


def test_the_trace_tests_are_johansen_s():
    ours, theirs = OLSVAR(3).fit(LEVELS).error_correction(), coint_johansen(LEVELS.to_numpy(), 0, 2)
    assert_allclose(ours.tests["eigenvalue"], theirs.eig)
    assert_allclose(ours.tests["trace"], theirs.trace_stat)
    assert ours.drift
    assert ours.rank == np.argmax(theirs.trace_stat < theirs.trace_stat_crit_vals[:, 1])


@pytest.mark.parametrize(("case", "order"), [("drift", 0), ("no intercept", -1)])
def test_p_values_match_the_published_critical_values(case, order):
    trends = np.arange(1, 13)
    critical = np.array([c_sjt(count, order)[1] for count in trends])
    assert_allclose(trace_p_values(critical, trends, case), 0.05, atol=0.003)


def test_walks_without_drift_are_not_given_relations():
    walks = np.random.default_rng(0).normal(size=(100, 200, 1)).cumsum(axis=1)
    assert np.mean([OLSVAR(1).fit(walk).error_correction().rank for walk in walks]) < 0.1


def test_the_default_finds_a_relation_through_errors_and_gaps():
    noise = np.random.default_rng(0).normal(size=(400, 3))
    series = noise.cumsum(axis=0)
    series[:, 0] = 2 * series[:, 1] + noise[:, 0]
    series[100, 0], series[200:210, 1] = 1e4, np.nan
    found = SparseVAR().fit(series).error_correction(alpha=0.01)
    assert found.rank == 1
    assert_allclose(found.relations[0], [1, -2, 0], atol=0.05)
    assert_allclose(found.adjustment[0], [-1, 0, 0], atol=0.3)


def test_an_identity_is_refused_by_name():
    with pytest.raises(InputError, match="realint = tbilrate - infl"):
        OLSVAR(1).fit(load_macro(levels=True)).error_correction()
