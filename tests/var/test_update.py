import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.api import VAR
from typer.testing import CliRunner

from robust_svar import OLSVAR, InputError, SparseVAR, Stable, load
from robust_svar.cli.app import app
from robust_svar.datasets import load_macro
from robust_svar.problems import Shrinkage

pytestmark = pytest.mark.filterwarnings("ignore::robust_svar.Note")
MACRO = load_macro()


def test_least_squares_stays_least_squares():
    model = OLSVAR(2).fit(MACRO[:150]).update(MACRO[150:190])
    for row in range(190, len(MACRO)):
        model.update(MACRO.iloc[row] if row % 2 else MACRO.to_numpy()[row])
    np.testing.assert_allclose(model.coef_, VAR(MACRO.to_numpy()).fit(2).coefs, atol=1e-6)
    pd.testing.assert_frame_equal(model.forecast(3), OLSVAR(2).fit(MACRO).forecast(3), atol=1e-5)


def test_the_default_follows_a_change_as_a_fresh_fit_does():
    values = np.random.default_rng(0).standard_normal((900, 2))
    for row in range(1, 900):
        values[row] += (0.2 if row < 200 else 0.6) * values[row - 1]
    stale, fresh = (SparseVAR(2, penalty=Shrinkage()).fit(values[:rows]) for rows in (200, 700))
    updated = SparseVAR(2, penalty=Shrinkage()).fit(values[:200])
    for first in range(200, 700, 25):
        updated.update(values[first : first + 25])
    old, new, best = (np.mean((each.predict(values) - values)[700:] ** 2) for each in (stale, updated, fresh))
    assert new < 1.03 * best < old


def test_new_rows_are_cleaned_and_the_model_survives_saving(tmp_path):
    later = MACRO[190:].drop(MACRO.index[196])
    later.iloc[2, 0] = -9999
    model = SparseVAR(2).fit(MACRO[:190]).update(later[:4])
    model.save(tmp_path / "model.svar")
    loaded = load(tmp_path / "model.svar").update(later[4:])
    model.update(later[4:])
    pd.testing.assert_frame_equal(loaded.forecast_interval(2).upper, model.forecast_interval(2).upper)
    assert np.argwhere(model.outliers_.to_numpy()).tolist() == [[192, 0]]
    is_given = later.reindex(MACRO.index[190:]) > -9999
    pd.testing.assert_frame_equal(model.cleaned_[190:][is_given], MACRO[190:][is_given])
    assert model.cleaned_.abs().max().max() < 100
    assert np.abs(model.coef_ - SparseVAR(2).fit(MACRO).coef_)[:, 0].max() < 0.5
    assert model.irf(2, draws=20).lower.shape == (3, 6, 6)
    assert len(model.conf_int()) >= 72


def test_calendar_terms_inputs_and_transforms_carry_on():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=210)
    price = pd.DataFrame({"price": rng.standard_normal(210)}, days)
    logs = 3 + (days.day_of_week > 4) - 0.5 * price["price"] + 0.05 * rng.standard_normal(210)
    sales = np.exp(logs).to_frame("sales")
    model = SparseVAR(1, transform="log").fit(sales[:150], price).update(sales[150:203], price)
    np.testing.assert_allclose(model.forecast(7, price), sales[203:], rtol=0.2)


def test_a_refused_update_changes_nothing():
    model = OLSVAR(1).fit(MACRO[:150])
    before = model.forecast(2)
    with pytest.raises(InputError, match="only later rows"):
        model.update(MACRO[149:152])
    with pytest.raises(InputError, match="missing"):
        model.update(MACRO[151:153])
    pd.testing.assert_frame_equal(model.forecast(2), before)
    with pytest.raises(InputError, match="constraints"):
        OLSVAR(1, constraints=Stable()).fit(MACRO[:150]).update(MACRO[150:])


def test_the_command_takes_only_the_new_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MACRO[:190].to_csv("old.csv"), MACRO.to_csv("all.csv")
    for line in (
        "fit old.csv --estimator ols --lags 1 --save m.svar",
        *["update all.csv --model m.svar"] * 2,
    ):
        result = CliRunner().invoke(app, line.split())
        assert result.exit_code == 0, result.output
    assert "Rows added: 0" in result.stdout
    np.testing.assert_allclose(load("m.svar").coef_, OLSVAR(1).fit(MACRO).coef_, atol=1e-6)
