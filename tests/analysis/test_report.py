"""The plots show what was fitted, and the report stands alone."""

import re
from base64 import b64decode
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

from robust_svar import OLSVAR, InputError, SparseVAR, plots
from robust_svar.datasets import load_macro
from robust_svar.report import write_report

NAMES = ["<b>x</b>", r"$\bad{$", "전력"]


@pytest.fixture(scope="module")
def model():
    data = load_macro().iloc[:, :3].set_axis(NAMES, axis=1)
    data.iloc[50, 1], data.iloc[90:94, 2] = 1e4, np.nan
    yield SparseVAR(2).fit(data)
    plt.close("all")


def test_plots_draw_the_fitted_values(model):
    lines = {line.get_label(): line for line in plots.plot_series(model, NAMES[1]).axes[0].lines}
    assert model.cleaned_.iloc[50, 1] in lines["its repair"].get_ydata()
    assert lines["off scale"].get_ydata().max() < 1e3
    assert_allclose(
        plots.plot_forecast(model, 5, NAMES[0]).axes[0].lines[1].get_ydata(), model.forecast(5)[NAMES[0]]
    )
    heat = plots.plot_coefficients(model, lags=1, standardised=False).axes[0].images[0].get_array()
    assert_allclose(heat.filled(0), model.coef_[0])
    panel = plots.plot_irf(model.irf(4), impulse=NAMES[1], response=NAMES[2]).axes[0]
    assert_allclose(panel.lines[1].get_ydata(), model.irf(4).values[:, 2, 1])
    assert len(plots.plot_network(model).axes[0].patches) == len(model.granger_network())


def test_the_report_is_whole_and_names_stay_text(model, tmp_path):
    write_report(model, tmp_path / "out.html", title="<script>")
    page = (tmp_path / "out.html").read_text("utf-8")
    assert not re.search("<b>|<script|https?:|Not available", page)
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert f"{model.connectedness(12).total:.1f}%" in page
    pictures = [ElementTree.fromstring(b64decode(each)) for each in re.findall('base64,([^"]+)', page)]
    assert len(pictures) == 8
    assert set(NAMES) <= set(pictures[0].itertext())


def test_one_unlabelled_series_with_an_exogenous_variable(tmp_path):
    values = load_macro().to_numpy()
    write_report(OLSVAR(1).fit(values[:, 0], values[:, 1]), tmp_path / "out.html", steps=3)
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "The last 3 rows" in page
    assert "Not available" not in page
    with pytest.raises(InputError, match="not been fitted"):
        write_report(SparseVAR(), tmp_path / "other.html")
