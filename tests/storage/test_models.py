import json
import zipfile

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import robust_svar as rs
from robust_svar import InputError, Note, load
from robust_svar.datasets import load_macro, load_stackloss
from robust_svar.forecasters import MODELS
from robust_svar.problems import L1, Huber, LagGroup, Loss, Penalty
from robust_svar.storage import FORMAT_VERSION
from robust_svar.var import Zero

pytestmark = pytest.mark.filterwarnings("error:A saved model holds no code")

MACRO = load_macro()
SERIES, EXOG = MACRO[["gdp", "inflation", "unemployment"]], MACRO[["tbill"]]
TIME_SERIES_MODELS = [
    *(kind(2) for kind in (rs.SparseVAR, rs.AL, rs.LAL, rs.HAL, rs.LassoVAR, rs.OLSVAR)),
    rs.SparseVAR(loss=Huber(), penalty=L1() + LagGroup(), lam=5.0, exog_lags={"tbill": [0, 1]}),
    rs.AL(1, constraints=Zero("gdp", "inflation")),
    *(kind(8, 4) for kind in MODELS.values()),
    rs.NLinear(8, 4, clean=True, individual=True),
]


def reloaded(model, folder):
    model.save(folder / "model.svar")
    return load(folder / "model.svar")


@pytest.mark.parametrize("model", TIME_SERIES_MODELS, ids=lambda model: type(model).__name__)
def test_a_loaded_model_forecasts_identically(model, tmp_path):
    exog = None if isinstance(model, rs.Repeat) else EXOG
    loaded = reloaded(model.fit(SERIES[:180], exog), tmp_path)
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    for call in (lambda m: m.forecast(steps=4, exog=exog), lambda m: m.forecast_from(SERIES[:195], 4, exog)):
        pd.testing.assert_frame_equal(call(loaded), call(model), check_exact=True)


@pytest.mark.parametrize(
    "model", [rs.RobustRegression(), rs.RobustRegression("lts"), rs.ConvexRegression()], ids=repr
)
def test_a_loaded_regression_predicts_identically(model, tmp_path):
    X = load_stackloss().assign(shift=pd.Categorical(["day", "night", "day"] * 7))
    y = X.pop("stack_loss")
    loaded = reloaded(model.fit(X, y), tmp_path)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    if hasattr(model, "summary"):
        assert str(loaded.summary()) == str(model.summary())


def test_a_model_forecasts_without_the_users_classes(tmp_path):
    class Doubled(Loss):
        def expression(self, r):
            return 2 * cp.square(r)

    class Rows(Penalty):
        def expression(self, b, weights):
            return cp.sum(cp.norm(cp.multiply(weights, b), 2, axis=1))

    class Mine(rs.SparseVAR):
        pass

    model = Mine(1, loss=Doubled(), penalty=Rows(), lam=5.0, constraints=lambda A: [A[0][0, 0] <= 0.1])
    with pytest.warns(Note, match="Doubled, Mine, Rows"):
        loaded = reloaded(model.fit(SERIES[:60]), tmp_path)
    assert loaded.forecast(3).equals(model.forecast(3))
    assert "Doubled (not saved)" in loaded.summary()
    with pytest.raises(InputError, match="not part of the saved model"):
        loaded.fit(SERIES)


@pytest.fixture
def saved(tmp_path):
    rs.OLSVAR(1).fit(SERIES[:20]).save(tmp_path / "model.svar")
    return tmp_path / "model.svar"


def rewrite(path, **changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(json.loads(members["model.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_newer_file_asks_for_an_upgrade(saved):
    rewrite(saved, version=FORMAT_VERSION + 1)
    with pytest.raises(InputError, match=r"newer .* Upgrade"):
        load(saved)


@pytest.mark.parametrize(
    "entry",
    [
        ["object", "pathlib.Path", {}],
        ["record", "SparseVAR"],
        ["object", "SparseVAR", {"forecast": 1}],
        ["array", 0, "O", [1], "C"],
        ["array", 0, "<f8", [10**12], "C"],
        ["list"],
    ],
)
def test_a_file_can_hold_nothing_but_a_model(saved, entry):
    rewrite(saved, model=entry)
    with pytest.raises(InputError, match="not a saved model"):
        load(saved)


def test_damage_anywhere_is_noticed_or_harmless(saved):
    whole, expected = saved.read_bytes(), load(saved).forecast(2)
    for position in range(0, len(whole), len(whole) // 60):
        saved.write_bytes(whole[:position])
        with pytest.raises(InputError, match="damaged"):
            load(saved)
        saved.write_bytes(whole[:position] + bytes([whole[position] ^ 255]) + whole[position + 1 :])
        try:
            loaded = load(saved)
        except InputError:
            continue
        assert loaded.forecast(2).equals(expected)


def test_an_unfitted_model_is_not_saved(tmp_path):
    with pytest.raises(InputError, match="not been fitted"):
        rs.SparseVAR().save(tmp_path / "model.svar")
