from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from robust_svar import OLSVAR, Repeat, read_table
from robust_svar.studies import compare


def test_the_command_gives_what_python_does(shell, hourly):
    Path("mine.py").write_text(
        "from statsmodels.tsa.api import VAR\n\ndef theirs(s):\n    return VAR(s).fit(2)\n"
    )
    found = shell.json(
        "compare data.csv --estimator ols,repeat,mine.py:theirs --lags 2 --test 12 -o s.csv --plot s.png"
    )
    models = {"ols": OLSVAR(2), "repeat": Repeat(horizon=3), "theirs": OLSVAR(2)}
    expected = compare(read_table("data.csv"), models, test=12)
    pd.testing.assert_frame_equal(pd.DataFrame(found["summary"]), expected.summary().reset_index(), rtol=1e-4)
    np.testing.assert_allclose(
        pd.read_csv("s.csv")["relative_mse"], expected.table()["relative_mse"], rtol=1e-4
    )
    assert Path("s.png").stat().st_size > 10_000


def test_a_holdout_shows_the_same(shell, hourly):
    options = "data.csv --estimator ols --lags 1"
    held = shell.json(f"fit {options} --holdout 20")["holdout"]["comparison"]
    compared = shell.json(f"compare {options} --test 20 --steps 1")
    assert held["summary"][0] == pytest.approx(compared["summary"][0] | {"estimator": "OLSVAR"})
    assert "seasonal naive" in shell.run(f"fit {options} --holdout 20").stdout
