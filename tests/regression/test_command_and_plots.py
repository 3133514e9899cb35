import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import robust_svar
from robust_svar import InputError, RobustRegression
from robust_svar.cli.app import app
from robust_svar.plots import plot_confidence_ellipse, plot_outlier_map
from robust_svar.studies import RegressionScenario

DRAW = RegressionScenario(50, 2, rate=0.1).draw(0)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture
def file(tmp_path):
    table = pd.DataFrame(DRAW.X, columns=["a", "$b^$"]).assign(Y=DRAW.y, site=["north", "south"] * 25)
    table.loc[0, "a"] = np.nan
    table.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def regress(*arguments):
    return CliRunner().invoke(app, ["regress", *map(str, arguments)])


def test_the_command_gives_the_librarys_answer_and_the_files_row_numbers(file):
    rows, picture, saved = (file.with_name(name) for name in ("rows.csv", "map.png", "model"))
    result = regress(file, "--response", "y", "--json", "-o", rows, "--plot", picture, "--save", saved)
    answer, table = json.loads(result.stdout), pd.read_csv(file).dropna()
    expected = RobustRegression().fit(table.drop(columns="Y"), table["Y"])
    assert "Left out 1 of 50 rows" in result.stderr
    assert answer["predictors"] == ["a", "$b^$", "site[south]"]
    np.testing.assert_allclose(answer["coef"], expected.coef_)
    np.testing.assert_allclose(robust_svar.load(saved).coef_, expected.coef_)
    assert answer["outliers"] == [row + 1 for row in np.flatnonzero(DRAW.bad) if row]
    assert pd.read_csv(rows).query("outlier")["row"].tolist() == answer["outliers"]
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_response_need_not_be_among_the_chosen_columns(file):
    assert json.loads(regress(file, "--response", "Y", "--columns", "a", "--json").stdout)["predictors"] == [
        "a"
    ]


def test_the_command_prints_a_summary(file):
    assert (
        "(wls after lts) on 49 rows"
        in regress(file, "--response", "Y", "--method", "wls", "--after", "lts").stdout
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--response", "z"], "no column 'z'"),
        (["--response", "site"], "is not a number"),
        (["--response", "Y", "--method", "best"], "method must be one of"),
        (["--response", "Y", "--plot", "map.doc"], ".png"),
    ],
)
def test_mistakes_end_in_one_line(file, options, message):
    result = regress(file, *options)
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]


def test_the_outlier_map_puts_bad_leverage_rows_outside_both_guides():
    fit = RobustRegression().fit(*DRAW.inputs)
    ax = plot_outlier_map(fit)
    distance, residual = next(line for line in ax.lines if line.get_label() == "outlier").get_data()
    np.testing.assert_allclose(residual, fit.residuals_[DRAW.bad] / fit.scale_)
    assert distance.min() > fit.diagnostics().attrs["distance_limit"]
    assert len(ax.texts) > 2
    for text in ax.texts:
        assert text.xy[1] == pytest.approx(fit.residuals_[int(text.get_text()) - 1] / fit.scale_)


def test_the_ellipse_is_the_regions_boundary():
    fit = RobustRegression().fit(pd.DataFrame(DRAW.X, columns=["a", "$b^$"]), DRAW.y)
    ax = plot_confidence_ellipse(fit, alpha=0.1)
    ax.figure.canvas.draw()
    np.testing.assert_allclose(
        [fit.f_test(values=point).p_value for point in ax.patches[0].get_xy()[::40]], 0.1
    )
    with pytest.raises(InputError, match="two coefficients"):
        plot_confidence_ellipse(fit, ["a"])


@pytest.mark.parametrize(("columns", "predictors"), [([], ["x"]), (["--columns", "x"], ["x"])])
def test_the_command_clusters_by_a_column_that_is_not_a_predictor(tmp_path, columns, predictors):
    table = pd.DataFrame({"firm": [f"f{row % 10}" for row in range(50)], "x": DRAW.X[:, 0], "y": DRAW.y})
    table.to_csv(path := tmp_path / "panel.csv", index=False)
    answer = json.loads(regress(path, "--response", "y", "--groups", "firm", "--json", *columns).stdout)
    expected = RobustRegression().fit(table[predictors], table["y"], table["firm"])
    assert answer["predictors"] == predictors
    np.testing.assert_allclose([row["stderr"] for row in answer["table"]], expected.stderr_)
    assert answer["noise"] == expected.noise_.findings
