"""Awkward tables, and properties that every fit should have."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

import robust_svar
from robust_svar import InputError, Note, RobustRegression
from robust_svar.regression.methods import METHODS
from robust_svar.studies import RegressionScenario

every_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture
def data():
    draw = RegressionScenario(60, 3, rate=0.15).draw(0)
    return pd.DataFrame(draw.X, columns=list("abc")), pd.Series(draw.y, name="y")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["auto", "rwste"])
def test_scikit_learns_checks_pass(method):
    results = check_estimator(RobustRegression(method), on_fail=None)
    assert len(results) > 40
    assert not [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"]


@every_method
def test_an_exact_fit_is_reported(method, data):
    X = data[0].iloc[:, :2].mod(7)
    y = 2 + X["a"] - 3 * X["b"] + np.where(X.index < 15, 9 + X.index, 0)
    with pytest.warns(Note, match="Exact fit: 45 of 60 rows"):
        fit = RobustRegression(method).fit(X, y)
    assert fit.exact_fit_
    np.testing.assert_allclose(fit.params_, [2, 1, -3])
    with pytest.warns(Note, match="Exact fit"):
        assert np.isfinite(fit.conf_int()).all(axis=None)
    assert np.isfinite(fit.summary().table).all(axis=None)
    assert "Exact fit" in str(fit.summary())


@every_method
def test_a_constant_response_is_an_exact_fit(method, data):
    with pytest.warns(Note, match="60 of 60"):
        fit = RobustRegression(method).fit(data[0], np.full(60, 4.0))
    np.testing.assert_allclose(fit.params_, [4, 0, 0, 0], atol=1e-12)


@every_method
@pytest.mark.parametrize("rows", [120, 4000])
def test_rare_categories_are_fitted(method, rows):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"x": rng.normal(size=rows), "kind": ["common"] * (rows - 4) + ["few"] * 3 + ["one"]})
    y = X["x"] + X["kind"].map({"common": 0, "few": 40, "one": -40}) + rng.normal(size=rows)
    y[: rows // 10] += 15
    fit = RobustRegression(method).fit(X, y)
    np.testing.assert_allclose(fit.coef_, [1, 40, -40], atol=3.5)
    assert fit.outliers_[: rows // 10].all()
    assert np.isfinite(fit.stderr_).all()


@every_method
def test_fits_repeat_and_leave_inputs_alone(method, data):
    X, y = (each.to_numpy(copy=True) for each in data)
    X.flags.writeable = y.flags.writeable = False
    first, second = (RobustRegression(method).fit(X, y) for _ in range(2))
    np.testing.assert_array_equal(first.conf_int(), second.conf_int())
    assert not np.shares_memory(first.X_, X)


@given(
    seed=st.integers(0, 1000),
    method=st.sampled_from(["auto", "rwste", "s"]),
    unit=st.sampled_from([1e-6, 1.0, 1e6]),
    shift=st.sampled_from([0.0, 1e9]),
    order=st.permutations(range(3)),
)
def test_units_shifts_and_column_order_change_nothing(seed, method, unit, shift, order):
    X, y = RegressionScenario(70, 3, rate=0.2).draw(seed).inputs
    units = np.array([unit, 1.0, 1 / unit])
    plain = RobustRegression(method).fit(X, y)
    moved = RobustRegression(method).fit((X * units + [0, shift, 0])[:, order], 10 * y + shift)
    np.testing.assert_array_equal(moved.outliers_, plain.outliers_)
    np.testing.assert_allclose(moved.coef_, (10 * plain.coef_ / units)[order], rtol=1e-4)
    np.testing.assert_allclose(moved.stderr_[1:], (10 * plain.stderr_[1:] / units)[order], rtol=1e-3)


def test_a_cubic_in_calendar_years_is_not_called_collinear():
    years = np.linspace(1990, 2020, 80)
    y = 0.01 * (years - 2000) ** 3 + np.random.default_rng(0).normal(size=80)
    fit = RobustRegression().fit(years[:, None] ** [1, 2, 3], y)
    assert fit.coef_[2] == pytest.approx(np.polyfit(years - 2000, y, 3)[0])


def test_one_wild_row_does_not_make_columns_collinear(data):
    X, y = data
    X.loc[3] = 1e12
    assert RobustRegression().fit(X, y).outliers_[3]


def test_other_dtypes_give_the_float_answer(data):
    X, y = data[0].round(), data[1]
    expected = RobustRegression().fit(X, y).params_
    other = X.astype({"a": "Int64", "b": object, "c": "float32"})
    pd.testing.assert_series_equal(RobustRegression().fit(other, y.to_frame()).params_, expected)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.assign(d=X["a"] - 2 * X["c"]), y), "'d' is collinear with 'a', 'c'"),
        (lambda X, y: (X.assign(d=3.0), y), "'d' is constant"),
        (lambda X, y: (X[:3], y[:3]), "needs at least 5 rows for 4 coefficients"),
        (lambda X, y: (X[:0], y[:0]), "0 rows"),
        (lambda X, y: (X.assign(b=X["b"].mask(X.index == 7)), y), r"\(NaN\) in column 'b', row 7"),
        (lambda X, y: (X, y.mask(X.index == 7, np.inf)), "infinite value in column 'y', row 7"),
        (lambda X, y: (X.astype(object).mask(X.loc[7, "c"] == X, "n/a"), y), "'n/a' in column 'c', row 7"),
        (lambda X, y: (X.assign(name=X.index.map("id{}".format)), y), "'name' has 60 categories"),
        (
            lambda X, y: (X.assign(day=pd.date_range("2020", periods=60)), y),
            "'day' does not hold real numbers",
        ),
        (lambda X, y: (X, y[:50]), "60 rows and y has 50"),
        (lambda X, y: (X, y[::-1]), "different orders"),
        (lambda X, y: (np.broadcast_to(0.0, (10**8, 20)), y), "the limit is"),
    ],
)
def test_bad_tables_are_refused_by_name(data, spoil, message):
    with pytest.raises(InputError, match=message):
        RobustRegression().fit(*spoil(*data))


@pytest.mark.parametrize("options", [{"method": "ols"}, {"start": "lts"}, {"cutoff": 0}, {"seed": -1}])
def test_bad_options_are_refused_by_name(data, options):
    with pytest.raises(InputError, match=next(iter(options))):
        RobustRegression(**options).fit(*data)


def test_new_rows_must_have_the_fitted_columns_and_categories(data):
    X = data[0].assign(g=["u", "v"] * 30)
    fit = RobustRegression().fit(X, data[1])
    with pytest.raises(InputError, match="not in X: 'b'"):
        fit.predict(X.drop(columns="b"))
    with pytest.raises(InputError, match="'w' in column 'g', row 0"):
        fit.predict(X.assign(g="w"))


@pytest.mark.parametrize("method", ["auto", "lts"])
def test_a_saved_model_gives_the_same_answers(method, data, tmp_path):
    X = data[0].assign(g=pd.Categorical([1, 2] * 30))
    fit = RobustRegression(method).fit(X, data[1])
    fit.save(tmp_path / "model")
    loaded = robust_svar.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_interval(X), fit.predict_interval(X))
    assert str(loaded.summary()) == str(fit.summary())


def test_names_stay_text_in_a_notebook(data):
    X = data[0].rename(columns={"a": "<b>x</b>"}).rename(index="<i>{}".format)
    page = RobustRegression().fit(X, data[1].to_numpy()).summary()._repr_html_()
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page
    assert "<i>" not in page
