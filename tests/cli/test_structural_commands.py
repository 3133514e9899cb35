from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from robust_svar import OLSVAR
from robust_svar.files import read_codes
from robust_svar.structural import Instrument, LongRun, Signs

BASE = "identify data.csv --estimator ols --lags 2 --steps 4 --draws 50"


def test_identify_writes_every_table_and_plot(shell, hourly):
    files = "-o r.csv --fevd f.csv --shocks s.csv --history h.csv"
    plots = "--plot r.svg --plot-fevd f.svg --plot-shocks s.svg --plot-history h.svg"
    printed = shell.run(f"{BASE} --long-run --order c --names x,y,z --cumulative c {files} {plots}").stdout
    expected = OLSVAR(2).fit(hourly).identify(LongRun(["c"], list("xyz")))
    assert "long-run shocks" in printed
    assert_allclose(pd.read_csv("r.csv")["upper"], expected.irf(4, cumulative="c", draws=50).upper.ravel())
    assert_allclose(pd.read_csv("s.csv", index_col=0), expected.series)
    assert_allclose(pd.read_csv("h.csv").iloc[:, 2:].sum(axis=1), hourly.to_numpy().ravel())
    assert "lower" in pd.read_csv("f.csv")
    assert len(list(Path().glob("*.svg"))) == 4


def test_signs_are_read_from_text(shell, hourly):
    found = shell.json(
        f"{BASE} --sign 'up: a=+, b=0, c=-@1-2' --sign 'down: a=-, b=+@long-run' --sign-steps 2"
    )
    signs = {"up": {"a": "+", "b": 0, "c": ("-", [1, 2])}, "down": {"a": "-", "b": ("+", "long-run")}}
    assert_allclose(found["impact"], OLSVAR(2).fit(hourly).identify(Signs(signs, 2)).impact, atol=1e-9)


def test_an_instrument_comes_from_either_file(shell, hourly):
    model = OLSVAR(2).fit(hourly)
    instrument = (model.residuals_["a"] + np.random.default_rng(0).normal(size=240)).rename("z")[50:]
    expected = model.identify(Instrument(instrument, "a", 0.5))
    instrument.to_csv("z.csv")
    found = shell.json(f"{BASE} --instrument z --instrument-file z.csv --target a --size 0.5")
    assert_allclose(found["impact"], expected.impact)
    hourly.join(instrument).to_csv("data.csv")
    printed = shell.run(f"{BASE} --instrument z --target a --columns a,b,c").stdout
    assert f"F {expected.first_stage.f:.2f}" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--long-run --sign a=+", "Choose one"),
        ("--instrument a", "go together"),
        ("--sign a>0", "terms such as"),
        ("--plot r.txt", "Cannot draw"),
        ("-o data.csv", "data.csv"),
    ],
)
def test_bad_options_are_named(shell, hourly, options, message):
    assert message in shell.error(f"{BASE} {options}")


@pytest.mark.filterwarnings("ignore::robust_svar.Note")
def test_cointegrate(shell, hourly):
    levels = hourly.assign(a=(hourly["a"] - 20).cumsum()).assign(b=lambda frame: frame["a"] + frame["b"])
    levels.to_csv("data.csv")
    expected = OLSVAR(2).fit(levels).error_correction(1)
    line = "cointegrate data.csv --estimator ols --lags 2 --rank 1"
    assert_allclose(shell.json(line)["relations"], expected.relations)
    assert "Speeds of adjustment" in shell.run(f"{line} -o gaps.csv --plot gaps.svg").stdout
    assert_allclose(pd.read_csv("gaps.csv", index_col=0), expected.gaps)


OLS = "data.csv --estimator ols --lags 2"


def test_a_scenario_and_a_ragged_edge(shell, hourly):
    model, edge = OLSVAR(2).fit(hourly[:-6]), hourly[-6:-4].assign(a=np.nan)
    later = hourly[-3:-2][["b"]]
    pd.concat([hourly[:-6], edge]).to_csv("data.csv")
    later.to_csv("given.csv")
    expected = model.forecast_interval(5, 0.1, given=pd.concat([edge, later]))
    found = shell.json(f"forecast {OLS} --steps 3 --nowcast --given given.csv --alpha 0.1")
    assert_allclose([found["forecast"], found["upper"]], [expected.mean, expected.upper])
    hourly[:-6].to_csv("data.csv")
    assert_allclose(
        shell.json(f"forecast {OLS} --steps 5 --given given.csv")["forecast"], model.forecast(5, given=later)
    )
    assert "VAR only" in shell.error("forecast data.csv --estimator repeat --nowcast")


def test_transforms_by_name_or_code_give_forecasts_in_the_file_s_units(shell, hourly):
    expected = OLSVAR(2, transform={"a": "logdiff", "b": "diff", "c": "log"}).fit(hourly).forecast(3)
    assert_allclose(
        shell.json(f"forecast {OLS} --steps 3 --transforms log,a=logdiff,b=2")["forecast"], expected
    )
    header, rows = Path("data.csv").read_text().split("\n", 1)
    Path("data.csv").write_text(f"{header}\nTransform:,5,2,4\n{rows}")
    assert read_codes("data.csv") == {"a": "5", "b": "2", "c": "4"}
    assert_allclose(shell.json(f"forecast {OLS} --steps 3 --transform --save m.svar")["forecast"], expected)
    assert_allclose(
        shell.json("forecast data.csv --steps 3 --transform --model m.svar")["forecast"], expected
    )
    with_input = OLSVAR(2, transform={"a": 5, "c": 4}).fit(hourly[["a", "c"]][1:], hourly[["b"]].diff()[1:])
    assert_allclose(shell.json(f"fit {OLS} --transform --exog b")["exog_coef"], with_input.exog_coef_)


@pytest.mark.parametrize("dated", [True, False])
def test_a_column_tells_recordings_apart(shell, hourly, dated):
    recordings = [hourly[100:].set_axis(hourly.index[:140]), hourly[:100]]
    pd.concat([each.assign(trial=name) for each, name in zip(recordings, (7, 3), strict=True)]).to_csv(
        "data.csv", index=dated
    )
    expected = OLSVAR(2).fit(recordings)
    assert_allclose(shell.json(f"fit {OLS} --recording trial")["coef"], expected.coef_)
    assert_allclose(
        shell.json(f"forecast {OLS} --recording trial --steps 2")["forecast"], expected.forecast(2)
    )
    shell.run(f"identify {OLS} --recording trial --draws 0 --shocks s.csv --history h.csv")
    assert pd.read_csv("s.csv")["recording"].value_counts().tolist() == [140, 100]
