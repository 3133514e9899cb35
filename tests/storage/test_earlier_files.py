"""Files of every released format must keep opening, and answering as they did. `kept_files` writes them."""

import json
import shutil
import subprocess
import sys
import zipfile

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import robust_svar as rs
from robust_svar import InputError, load, plots
from robust_svar.solvers import solve
from robust_svar.studies import read_store
from tests.storage.kept_files import CASES, FOLDER, STUDY, answers

pytestmark = pytest.mark.filterwarnings("ignore::robust_svar.Note")

FILES = sorted(FOLDER.glob("format*/*.svar"))
FORMAT_1 = FOLDER / "format1"


def each(paths):
    return pytest.mark.parametrize("path", list(paths), ids=lambda path: f"{path.parent.name}-{path.stem}")


def named(*names):
    return each(path for path in FILES if path.stem in names)


def assert_same_answers(path, model, topic):
    # The filter's search has changed since format 1, so its repair of a new error may differ a little.
    is_repaired = topic == "errors" and path.parent == FORMAT_1 and getattr(model, "clean", False)
    with np.load(path.with_name("answers.npz")) as kept:
        for question, answer in answers(CASES[path.stem], model, topic).items():
            expected = kept[f"{path.stem} {question}"]
            np.testing.assert_allclose(
                answer, expected, rtol=1e-6, atol=0.03 if is_repaired else 1e-8, err_msg=question
            )


@each(FILES)
@pytest.mark.parametrize("topic", ["fitted", "history", "errors"])
def test_a_kept_file_gives_the_answers_it_gave_when_written(path, topic):
    assert_same_answers(path, load(path), topic)


@each(sorted(FORMAT_1.glob("*.svar")))
def test_an_earlier_file_can_be_saved_again_and_then_names_no_module(path, tmp_path):
    load(path).save(tmp_path / "again.svar")
    assert_same_answers(path, load(tmp_path / "again.svar"), "fitted")
    text = zipfile.ZipFile(tmp_path / "again.svar").read("model.json").decode()
    assert not any(f'"{module}.' in text for module in ("var", "problems", "forecasters", "regression"))


@each(path for path in FILES if isinstance(CASES[path.stem].model, rs.SparseVAR))
def test_a_kept_var_describes_itself_and_its_problem_gives_its_first_stage(path):
    model = load(path)
    assert f"{model.lam_:.4g}" in model.summary()
    assert len(model.coef_table(zeros=True)) == model.coef_.size + np.size(model.exog_coef_)
    assert (model.flags_["kind"] == "error").sum() == np.sum(np.asarray(model.outliers_))
    if path.stem != "var-own-terms":
        stage = model.fit_.first_stage
        assert model.problem_.objective(stage.coef, model.lam_) == pytest.approx(stage.objective, rel=1e-5)


@named("var-cleaned-exog", "al")
def test_a_kept_var_can_be_analysed_and_drawn(path):
    model, exog = load(path), CASES[path.stem].second
    assert solve(model.problem_, model.lam_).objective == pytest.approx(
        model.fit_.first_stage.objective, 1e-4
    )
    interval = model.forecast_interval(2, exog=exog, method="bootstrap", draws=20)
    assert (interval.lower < interval.upper).all(axis=None)
    assert model.simulate(2, paths=5, exog=exog).values.shape == (5, 2, 3)
    np.testing.assert_allclose(model.fevd(4).values.sum(axis=-1), 1)
    for table in (model.conf_int(), model.granger_tests(), model.adf(), model.whiteness().by_series):
        assert len(table)
    assert len(model.rolling_connectedness(80, stride=20).values) == 2
    for plot in (plots.plot_coefficients, plots.plot_series):
        plot(model)
    plt.close("all")


@named("regression", "regression-lts", "regression-mm")
def test_a_kept_regression_has_its_summary_tests_and_problem(path):
    model = load(path)
    assert "air_flow" in str(model.summary())
    assert model.f_test().p_value < 0.01
    assert model.diagnostics()["outlier"].tolist() == model.outliers_.tolist()
    np.testing.assert_allclose(solve(model.problem_, 0).coef[:-1, 0], model.coef_, rtol=1e-5)


@named("dlinear", "nlinear")
def test_a_kept_forecaster_writes_out_its_problem(path):
    model, case = load(path), CASES[path.stem]
    assert model.problem(case.first, case.second).shape == model.coef_.shape[-2:]


@named("var", "var-constrained", "var-scad", "lal", "blend-cleaned", "regression-wls", "convex-regression")
def test_a_kept_model_keeps_its_arguments_and_can_be_fitted_again(path):
    model, case = load(path), CASES[path.stem]
    assert repr(model.get_params().get("constraints")) == repr(case.model.get_params().get("constraints"))
    again = answers(case, case.fit(model), "fitted")
    assert np.isfinite(again["fitted predict" if case.is_regression else "fitted forecast"]).all()


def test_files_open_in_a_process_that_has_imported_nothing_else():
    names = ["regression", "convex-regression", "var-cleaned", "var-constrained", "blend-cleaned"]
    paths = [str(path) for name in names for path in FILES if path.stem == name]
    subprocess.run(
        [sys.executable, "-c", f"import robust_svar; [*map(robust_svar.load, {paths})]"], check=True
    )


@each(sorted(FOLDER.glob("format*/study.jsonl")))
def test_a_kept_store_gives_its_records(path):
    records, expected = read_store(path), pd.read_csv(path.with_suffix(".csv"), keep_default_na=False)
    columns = ["replication", "estimator", "error"]
    assert records[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()
    np.testing.assert_allclose(records["rmse"], pd.to_numeric(expected["rmse"]))
    if path.parent == FORMAT_1:
        assert records["scenario"].tolist() == [0] * 6 + [1] * 6


def test_a_store_from_another_release_is_not_resumed_or_changed(tmp_path):
    path = shutil.copy(FORMAT_1 / "study.jsonl", tmp_path / "study.jsonl")
    with pytest.raises(InputError, match=r"What differs: the package's version.*read_store"):
        STUDY.run(path)
    assert path.read_bytes() == (FORMAT_1 / "study.jsonl").read_bytes()


def test_a_store_is_read_with_its_labels_even_if_its_last_line_was_cut(tmp_path, monkeypatch):
    records = STUDY.run(path := tmp_path / "study.jsonl").records
    pd.testing.assert_frame_equal(read_store(path), records)
    path.write_bytes(cut := path.read_bytes()[:-20])
    assert len(read_store(path)) == len(records) - 3
    monkeypatch.setattr("robust_svar.studies.runner.study.__version__", "9.0")
    with pytest.raises(InputError, match=r"What differs: the package's version\. "):
        STUDY.run(path)
    assert path.read_bytes() == cut
    path.write_text(json.dumps(json.loads(cut.splitlines()[0])) + "\n")
    assert read_store(path).empty
