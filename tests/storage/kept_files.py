"""The models that are kept on disk in each format, and the questions that they must go on answering alike.

`python -m tests.storage.kept_files` writes the files of the present format, with their answers. Files of a
released format are never written again.
"""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
import pandas as pd

import robust_svar as rs
from robust_svar import problems as terms
from robust_svar.datasets import load_macro, load_stackloss
from robust_svar.drivers import BlockFolds, RollingFolds
from robust_svar.solvers import Conic, Fast
from robust_svar.storage import FORMAT_VERSION
from robust_svar.studies import RowOutliers, Study, VARScenario, cross

FOLDER = Path(__file__).with_name("fixtures")
FITTED_ROWS, STEPS = 100, 3


class OwnLoss(terms.Loss):
    def expression(self, r):
        return cp.square(r) + cp.abs(r)


class OwnPenalty(terms.Penalty):
    def expression(self, b, weights):
        return cp.sum(cp.norm(cp.multiply(weights, b), 2, axis=1))


def own_constraint(A):
    return [A[0][0, 0] <= 0.1]


def _simulated():
    rng = np.random.RandomState(0)  # the one generator whose stream numpy promises to keep
    A, values = np.array([[0.8, 0, 0], [0.4, 0.5, 0], [0, -0.3, 0.7]]), rng.standard_normal((130, 3))
    price = rng.standard_normal(130)
    values[:, 0] += price
    for t in range(1, 130):
        values[t] += A @ values[t - 1]
    days = pd.date_range("2020-01-01", periods=130, name="day")
    return pd.DataFrame(values + 20, days, ["a", "b", "c"]), pd.DataFrame({"price": price}, days)


def _spoilt(table):
    """With errors, a code for no data, gaps and a skipped date, and an error in the last fitted row."""
    table = table.copy()
    table.iloc[[20, 61, FITTED_ROWS - 1], 0] += 25
    table.iloc[[10, 33, 34, 70, 85], 1] = -999
    table.iloc[45:48, 2] = np.nan
    table.iloc[55] = np.nan
    return table


MACRO = load_macro()[:130]
QUARTERS, TBILL = MACRO[["gdp", "inflation", "unemployment"]], MACRO[["tbill"]]
DAYS, PRICE = _simulated()
SPOILT = _spoilt(DAYS)
PLANT = load_stackloss()
X, Y = PLANT.iloc[:, :3], PLANT["stack_loss"]
SHIFTS = X.assign(shift=pd.Categorical(["day", "night", "day"] * 7))


class Case(NamedTuple):
    """An estimator and its data: the series and exog, or a regression's X and y."""

    model: Any
    first: Any
    second: Any = None

    @property
    def is_regression(self):
        return isinstance(self.model, rs.RobustRegression | rs.ConvexRegression)

    def fit(self, model):
        if self.is_regression:
            return model.fit(self.first, self.second)
        rows = self.first[:FITTED_ROWS]
        return model.fit(rows.dropna(how="all") if isinstance(rows, pd.DataFrame) else rows, self.second)


_SIGNS = [rs.Zero("gdp", "inflation"), rs.NonNegative(lag=1), rs.NonPositive("gdp", lag=2), rs.Stable(0.98)]
_GROUPS = terms.LagGroup(l1_ratio=0.5) + 0.5 * terms.ExogenousGroup() + terms.OwnOther() + terms.SeriesGroup()
CASES = {
    "var": Case(rs.SparseVAR(), QUARTERS),
    "var-cleaned": Case(rs.SparseVAR(2), SPOILT),
    "var-cleaned-exog": Case(rs.SparseVAR(1, loss=terms.Huber(), exog_lags={"price": [0, 1]}), SPOILT, PRICE),
    "var-array": Case(rs.SparseVAR(1, clean=False, intercept=False, lam="bic"), DAYS.to_numpy() - 20),
    "var-constrained": Case(rs.SparseVAR(2, lam=5.0, shrink_to="random-walk", constraints=_SIGNS), QUARTERS),
    "var-groups": Case(rs.SparseVAR(2, penalty=_GROUPS, lam=2.0, clean=False), QUARTERS, TBILL),
    "var-hlag": Case(
        rs.SparseVAR(2, loss=terms.RowHuber(), penalty=terms.HLag("elementwise"), lam=5.0), DAYS
    ),
    "var-scad": Case(rs.SparseVAR(1, penalty=terms.SCAD(), cv=RollingFolds(3), solver=Fast()), DAYS),
    "var-nuclear": Case(
        rs.SparseVAR(
            1, loss=terms.Quantile(0.7), penalty=terms.Nuclear(), lam=2.0, clean=False, solver=Conic()
        ),
        DAYS,
    ),
    "var-own-terms": Case(
        rs.SparseVAR(1, loss=OwnLoss(), penalty=OwnPenalty(), lam=5.0, constraints=own_constraint), QUARTERS
    ),
    "al": Case(rs.AL(max_lags=2), QUARTERS),
    "lal": Case(rs.LAL(1, lam=[1.0, 5.0], cv=BlockFolds(3)), QUARTERS),
    "hal": Case(rs.HAL(1, clean=True), SPOILT),
    "lasso-var": Case(rs.LassoVAR(1), QUARTERS, TBILL),
    "ols-var": Case(rs.OLSVAR(2), QUARTERS),
    "repeat": Case(rs.Repeat(1, 4, clean=True), SPOILT),
    "linear": Case(rs.Linear(8, 4, penalty=terms.ElasticNet(), lam=1.0), DAYS.to_numpy()),
    "dlinear": Case(rs.DLinear(8, 4), QUARTERS, TBILL),
    "nlinear": Case(rs.NLinear(8, 4, loss=terms.Huber("auto"), individual=True), QUARTERS),
    "nlinear-cleaned-exog": Case(rs.NLinear(8, 4, clean=True), SPOILT, PRICE),
    "nlinear-own-loss": Case(rs.NLinear(4, 2, loss=OwnLoss(), lam=1.0), DAYS),
    "rlinear-gaps": Case(rs.RLinear(8, 4), SPOILT[["c"]]),
    "film": Case(rs.FiLM(8, 4, order=4, modes=2, rank=2), DAYS),
    "blend-cleaned": Case(rs.LinearBlend(8, 4, clean=True), SPOILT),
    "regression": Case(rs.RobustRegression(), SHIFTS, Y),
    "regression-array": Case(rs.RobustRegression(), X.to_numpy(), Y.to_numpy()),
    "regression-exact": Case(rs.RobustRegression(), X, (X.sum(axis=1) * 2.0).mask(X.index == X.index[3], 0)),
    **{
        f"regression-{method}": Case(rs.RobustRegression(method), X, Y)
        for method in ("wste", "rwste", "lms", "lts", "s", "mm")
    },
    "regression-wls": Case(rs.RobustRegression("wls", start="lts"), X, Y),
    "convex-regression": Case(rs.ConvexRegression(cv=3), SHIFTS, Y),
    "convex-regression-groups": Case(
        rs.ConvexRegression(terms.Absolute(), terms.GroupLasso([0, 0, 1]), lam=0.5), X, Y
    ),
}
STUDY = Study(
    cross(VARScenario, rows=60, damage=cross(RowOutliers, size=[3, 10], rate=0.05)),
    {"OLS": rs.OLSVAR(1), "AL": rs.AL(1), "too long": rs.OLSVAR(50)},
    ["rmse", "me"],
    replications=2,
)


def own_answers(case, model):
    """What a model says of the data that it was fitted to."""
    if case.is_regression:
        answers = {"params": model.params_, "predict": model.predict(case.first)}
        if isinstance(model, rs.ConvexRegression):
            return answers | {"lam": model.lam_, "X": model.problem_.X}
        answers |= {"outliers": model.outliers_, "weights": model.weights_, "scale": model.scale_}
        return answers | {"conf_int": model.conf_int(), "interval": model.predict_interval(case.first)}
    call = {"steps": STEPS, "exog": case.second}
    answers = {"forecast": model.forecast(**call), "interval": model.forecast_interval(**call)}
    answers |= {"outliers": model.outliers_, "exog_coef": model.exog_coef_}
    if not isinstance(model, rs.SparseVAR):
        return answers | {"weights": model.weights_}
    names = ("coef", "intercept", "sigma", "lam", "cleaned", "residuals")
    return answers | {name: getattr(model, f"{name}_") for name in names} | {"irf": model.irf(3).values}


def history_answers(case, model, errors):
    """What it forecasts from a later history, which may hold errors and gaps if the model can take them."""
    history = (DAYS[case.first.columns] if _is_spoilt(case) else case.first)[:120].copy()
    if errors:
        cells, spread = getattr(history, "iloc", history), np.std(np.asarray(history)[:, 0])
        cells[[105, 119], 0] += 15 * spread
        if model.clean or not isinstance(model, rs.SparseVAR):
            cells[117:119, -1] = np.nan
        if _is_spoilt(case) and history.shape[1] > 1:
            cells[119, 1] = -999
    call = {"history": history, "steps": STEPS, "exog": case.second}
    answers = {"forecast": model.forecast_from(**call), "interval": model.forecast_interval(**call)}
    if isinstance(model, rs.SparseVAR):
        answers["predict"] = model.predict(history, case.second)
    return answers


def _is_spoilt(case):
    return isinstance(case.first, pd.DataFrame) and case.first.isna().any(axis=None)


def answers(case, model, topic):
    """The answers on one topic, as arrays: the "fitted" data, a later "history", or one with "errors"."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rs.Note)
        if topic == "fitted":
            found = own_answers(case, model)
        else:
            found = {} if case.is_regression else history_answers(case, model, topic == "errors")
    return {f"{topic} {name}": np.asarray(value, dtype=float) for name, value in found.items()}


def write_files():
    folder = FOLDER / f"format{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    kept = {}
    for name, case in CASES.items():
        model = case.fit(case.model)
        model.save(folder / f"{name}.svar")
        for topic in ("fitted", "history", "errors"):
            kept |= {f"{name} {key}": value for key, value in answers(case, model, topic).items()}
    np.savez_compressed(folder / "answers.npz", **kept)


def write_store(path):
    path.unlink(missing_ok=True)
    STUDY.run(path).records.to_csv(path.with_suffix(".csv"), index=False)


if __name__ == "__main__":
    write_files()
    write_store(FOLDER / f"format{FORMAT_VERSION}" / "study.jsonl")
