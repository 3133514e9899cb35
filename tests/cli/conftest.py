import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from robust_svar.cli.app import app
from robust_svar.studies import VARScenario


class Shell:
    """Runs commands in an empty folder."""

    def run(self, line, status=0, **options):
        result = CliRunner().invoke(app, line, catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    def json(self, line, **options):
        return json.loads(self.run(f"{line} --json", **options).stdout)

    def error(self, line):
        return self.run(line, status=1).stderr.splitlines()[-1]


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell()


@pytest.fixture
def hourly(shell):
    """Three series with a daily cycle, which is also written to data.csv."""
    values = np.asarray(VARScenario(rows=240).draw(0).series)[:, [0, 3, 5]]
    values = values + 20 + np.sin(np.arange(240) * np.pi / 12)[:, None]
    frame = pd.DataFrame(values, pd.date_range("2024-01-01", periods=240, freq="h", name="time"), list("abc"))
    frame.to_csv("data.csv")
    return frame
