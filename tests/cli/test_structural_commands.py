from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from robust_svar import OLSVAR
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
