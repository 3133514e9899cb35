"""The default finds outliers of many kinds, and none where there are none."""

import numpy as np
import pytest

from robust_svar import RobustRegression
from robust_svar.datasets import load_stackloss
from robust_svar.regression.auto.normal_search import best_split
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.studies import RegressionScenario
from robust_svar.studies.papers.regression import hard_cases
from robust_svar.studies.scenarios.regression import broken, joint_coverage


def fits(scenario, count):
    return [(RobustRegression().fit(*draw.inputs), draw) for draw in map(scenario.draw, range(count))]


@pytest.mark.parametrize(("rows", "predictors"), [(60, 10), (100, 30), (100, 1)])
def test_clean_data_seldom_lose_a_row(rows, predictors):
    assert sum(fit.outliers_.any() for fit, _ in fits(RegressionScenario(rows, predictors), 100)) <= 5


@pytest.mark.parametrize(
    "scenario", hard_cases(), ids=lambda each: f"{each.outliers}-{each.rate}-{each.size}"
)
def test_hard_cases_do_not_break_it_and_its_regions_hold(scenario):
    # In 100 trials, a coverage of 0.95 passes 996 times in 1,000, and a coverage of 0.8 passes 13 times.
    results = fits(scenario, 100)
    assert sum(broken(*result) for result in results) <= 4
    assert sum(joint_coverage(*result, alpha=0.05) for result in results) >= 89


@pytest.mark.parametrize(("rows", "predictors"), [(60, 1), (60, 10), (200, 50)])
def test_forty_percent_of_leverage_outliers_are_all_flagged(rows, predictors):
    for fit, draw in fits(RegressionScenario(rows, predictors, rate=0.4), 5):
        assert fit.outliers_[draw.bad].all()
        assert fit.outliers_[~draw.bad].sum() <= 1


def test_good_leverage_rows_stay_beside_bad_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(75, 3))
    X[:14] += [10, 20, 30]
    X[10:14] += rng.normal(5, 4, (4, 3))
    y = rng.normal(0, 0.6, 75) + 10 * (np.arange(75) < 10)
    np.testing.assert_array_equal(np.flatnonzero(RobustRegression().fit(X, y).outliers_), np.arange(10))


def test_wild_outliers_do_not_hide_mild_ones():
    draw = RegressionScenario(outliers="vertical", rate=0.2, size=7).draw(0)
    draw.y[np.flatnonzero(draw.bad)[:2]] = [1e6, 1e300]
    np.testing.assert_array_equal(RobustRegression().fit(*draw.inputs).outliers_, draw.bad)


def test_copies_of_one_good_row_do_not_pass_for_small_noise():
    for seed in range(5):
        X, y = RegressionScenario().draw(seed).inputs
        X[:35], y[:35] = X[0], y[0]
        assert not RobustRegression().fit(X, y).outliers_[35:].any()


def test_ratings_are_not_clusters_of_outliers():
    rng = np.random.default_rng(0)
    y = rng.choice([1, 2, 3, 4, 5], 300, p=[0.1, 0.18, 0.44, 0.18, 0.1])
    assert not RobustRegression().fit(rng.normal(size=(300, 2)), y).outliers_.any()


@pytest.mark.parametrize("labelled", [True, False])
def test_the_stack_loss_summary_shows_row_21(labelled):
    table = load_stackloss()
    X, y = table.iloc[:, :3], table["stack_loss"]
    summary = RobustRegression().fit(*((X, y) if labelled else (X.to_numpy(), y.to_numpy()))).summary()
    assert [*summary.outliers, *summary.suspects] == [1, 3, 4, 21]
    assert "rows 1, 3, 4, 21" in str(summary)


@pytest.mark.parametrize(
    ("scenario", "seed"),
    [
        pytest.param(RegressionScenario(60, 10, "cluster", 0.4, 5), 8, id="a crowd is judged as one row"),
        pytest.param(RegressionScenario(30, 2, "cluster", 0.4, 10), 8, id="a start from the rows left out"),
        pytest.param(RegressionScenario(60, 10, "vertical", 0.3, 6), 5, id="central starts as they are"),
        pytest.param(RegressionScenario(60, 10, "vertical", 0.4, 10), 2, id="starts on one side of a plane"),
        pytest.param(RegressionScenario(60, 10, "vertical", 0.4, 10), 11, id="tightened halves"),
        pytest.param(RegressionScenario(60, 10, "vertical", 0.4, 10), 5, id="moves of single rows"),
        pytest.param(
            RegressionScenario(150, 22, "symmetric", 0.4, 10), 8, id="concentrated partition starts"
        ),
    ],
)
def test_each_part_of_the_first_stage_has_a_case_that_needs_it(scenario, seed):
    draw = scenario.draw(seed)
    split, _ = best_split(ScaledRows.standardise(*draw.inputs), seed=0)
    assert np.sum(split.kept == draw.bad) <= 2
