"""Nested parameters, `score`, and scikit-learn's searches."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

from robust_svar import AL, HAL, OLSVAR, ConvexRegression, InputError, NLinear, PaperVAR, SparseVAR
from robust_svar.datasets import load_macro
from robust_svar.problems import Huber, Loss, Ridge
from robust_svar.studies import RowOutliers, VARScenario

MACRO = load_macro().iloc[:, :3]


class Power(Loss):
    def __init__(self, power):
        self.power = power


@pytest.mark.parametrize(("loss", "name"), [(Huber(2.0), "M"), (Power(2.0), "power")])
def test_a_nested_parameter_is_set_on_a_copy(loss, name):
    model = SparseVAR(loss=loss)
    assert model.get_params()[f"loss__{name}"] == 2
    assert f"loss__{name}" not in model.get_params(deep=False)
    changed = clone(model).set_params(lags=2, **{f"loss__{name}": 1.5})
    assert (changed.lags, getattr(changed.loss, name), getattr(loss, name)) == (2, 1.5, 2)


def test_a_part_and_its_setting_can_be_set_together():
    assert SparseVAR().set_params(loss__M=3, loss=Huber()).loss == Huber(3)


@pytest.mark.parametrize(
    ("model", "params", "message"),
    [
        (SparseVAR(), {"loss__M": 1}, "Give loss a value"),
        (SparseVAR(loss=Huber()), {"loss__c": 1}, "Its settings are M"),
        (SparseVAR(loss=Huber()), {"loss__M": -1}, "above 0"),
        (HAL(), {"loss__M": 1}, "no argument 'loss'"),
    ],
)
def test_a_wrong_nested_parameter_is_named(model, params, message):
    with pytest.raises(InputError, match=message):
        model.set_params(**params)


@pytest.mark.parametrize("data", [MACRO, MACRO.to_numpy()], ids=["dated", "array"])
def test_the_score_is_the_skill_over_no_change(data):
    def skill(rows):
        errors = np.mean(np.asarray(model.predict(data) - data)[rows] ** 2, axis=0)
        naive = np.mean(np.diff(data, axis=0, prepend=np.nan)[rows] ** 2, axis=0)
        return 1 - np.exp(np.log(errors / naive).mean())

    model = OLSVAR(2).fit(data[:150])
    assert model.score(data[150:]) == pytest.approx(skill(slice(150, None)))
    assert model.score(data[:150]) == pytest.approx(skill(slice(2, 150)))


def test_rows_after_a_gap_in_the_dates_are_their_own_history():
    model = OLSVAR(2).fit(MACRO[:100])
    assert model.score(MACRO[150:]) != model.score(MACRO[148:])
    with pytest.raises(InputError, match="first 2 are needed"):
        model.score(MACRO[150:152])


def test_a_search_finds_the_lag_of_an_exogenous_effect():
    rng = np.random.default_rng(0)
    exog = rng.standard_normal((160, 1))
    series = np.roll(exog, 2) + 0.3 * rng.standard_normal((160, 2))
    search = GridSearchCV(OLSVAR(1), {"exog_lags": [0, 1, 2]}, cv=TimeSeriesSplit(3), error_score="raise")
    assert search.fit(series, exog).best_params_ == {"exog_lags": 2}


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (SparseVAR(), {"lags": [1, 2]}),
        (SparseVAR(2), {"transform": [None, "diff"]}),
        (NLinear(8, 2), {"lookback": [4, 12]}),
        (PaperVAR(1, loss=Huber(), lam=1.0, refit="loss"), {"loss__M": [0.5, 2]}),
    ],
    ids=repr,
)
def test_a_search_runs_on_each_kind_of_model(model, grid):
    search = GridSearchCV(
        model, grid, cv=TimeSeriesSplit(2), error_score="raise", return_train_score=True
    ).fit(MACRO)
    first, second = search.cv_results_["mean_test_score"]
    assert first != second
    assert 0 < search.best_score_ < 1


def test_a_search_tunes_a_regression():
    model = ConvexRegression(Huber(), Ridge(), lam=1.0)
    search = GridSearchCV(model, {"loss__M": [0.1, 3]}, cv=TimeSeriesSplit(2), error_score="raise")
    search.fit(MACRO.iloc[:, 1:], MACRO["gdp"])
    assert search.best_estimator_.loss == Huber(search.best_params_["loss__M"])
    assert len(set(search.cv_results_["mean_test_score"])) == 2


@pytest.mark.parametrize(("preset", "loss"), [(AL, None), (HAL, Huber())])
def test_the_papers_procedure_with_its_losses_is_its_estimators(preset, loss):
    series = VARScenario(rows=150, damage=RowOutliers(5, 0.03)).draw(0).series
    np.testing.assert_array_equal(PaperVAR(loss=loss).fit(series).coef_, preset().fit(series).coef_)
