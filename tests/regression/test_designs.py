from dataclasses import replace

import numpy as np
import pytest

from robust_svar import InputError, RobustRegression
from robust_svar.studies import RegressionScenario, named_studies
from robust_svar.studies.papers.regression import paper_estimators
from robust_svar.studies.scenarios.regression import REGRESSION_METRICS


def test_the_papers_outliers_have_its_distribution():
    draw = RegressionScenario(20_000, 2, rate=0.25).draw(0)
    assert draw.bad.sum() == 5000
    for rows, means, deviations in [
        (draw.bad, [27, 27, 14], [4, 4, 1]),
        (~draw.bad, [7, 7, 14], [4, 4, 33**0.5]),
    ]:
        table = np.column_stack(draw.inputs)[rows]
        np.testing.assert_allclose([table.mean(axis=0), table.std(axis=0)], [means, deviations], atol=0.2)


def test_metrics_score_bare_coefficients():
    draw = RegressionScenario(rate=0.1).draw(0)
    scores = {name: metric(draw.beta + 2 * np.eye(6)[0], draw) for name, metric in REGRESSION_METRICS.items()}
    assert (scores["squared_error"], scores["broken"], scores["bad_flagged"]) == (4, 1, 0)
    assert np.isnan(scores["joint_95"])


def test_sharing_a_search_changes_no_fit():
    shared = paper_estimators()
    for draw in map(RegressionScenario(rate=0.1).draw, range(2)):
        for name, method in [("WLS-WSTE", "wls"), ("RWSTE", "rwste")]:
            expected = RobustRegression(method).fit(*draw.inputs).conf_int()
            np.testing.assert_array_equal(shared[name].fit(*draw.inputs).conf_int(), expected)


def test_wste_reproduces_table_3_1():
    study = named_studies()["table-3.1"]()
    tuned = {name: study.estimators[name] for name in ("WLS-WSTE", "RWSTE")}
    summary = replace(study, estimators=tuned, replications=100).run().summary()
    np.testing.assert_allclose(summary["mean"], summary["published"], atol=0.04)


@pytest.mark.parametrize("number", range(2, 7))
def test_each_table_has_published_figures_for_every_cell(number):
    study = named_studies()[f"table-3.{number}"]()
    published = study.published.query("estimator == 'WLS-WSTE'").set_index(["rows", "predictors", "rate"])
    cells = [(each.rows, each.predictors, each.rate) for each in study.scenarios]
    assert published.loc[cells, study.metrics].notna().all(axis=None)


@pytest.mark.parametrize("options", [{"rate": 1.5}, {"outliers": "wild"}, {"rare": 100}, {"size": "big"}])
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        RegressionScenario(**options)
