"""Series whose score rises for a long stretch of the grid before it falls to its least."""

import numpy as np
import pytest

from robust_svar import AL, HAL, LAL, OLSVAR, LassoVAR, SparseVAR
from robust_svar.datasets import load_macro
from robust_svar.drivers import scoring, selection

pytestmark = pytest.mark.filterwarnings("ignore::robust_svar.errors.Note")

RULES = [SparseVAR(4, lam=rule, clean=False) for rule in ("auto", "sparse", "min", "1se", "bic")]


def raw_and_adjusted():
    """A trend, the trend with an exact season, and noise. Only a mix of many lags predicts the second."""
    rng, months = np.random.default_rng(0), np.arange(600)
    adjusted = 100 + np.cumsum(0.2 + 0.3 * rng.standard_normal(600))
    season = 3 * np.sin(months * np.pi / 6 + 1) + np.cos(months * np.pi / 3)
    return np.c_[adjusted + season, adjusted, rng.standard_normal(600)].round(2)


@pytest.mark.parametrize("model", [*RULES, AL(4), HAL(4), LAL(4), LassoVAR(4)], ids=repr)
def test_every_rule_and_preset_gets_the_noise_down_to_that_of_least_squares(model):
    series = raw_and_adjusted()
    np.testing.assert_array_less(
        model.fit(series).sigma_.diagonal(), 1.3 * OLSVAR(4).fit(series).sigma_.diagonal()
    )


def test_on_real_levels_the_choice_is_that_of_the_whole_grid_and_needs_the_lack_of_fit(monkeypatch):
    levels = np.log(load_macro(levels=True).iloc[:, :8])
    model = AL(4).fit(levels)
    chosen = model.selection_
    with monkeypatch.context() as patch:
        patch.setattr(selection, "_CLEARLY_WORSE", np.inf)
        whole = AL(4).fit(levels).selection_
    assert chosen.lam == whole.lam
    assert len(chosen.lams) < len(whole.lams)
    monkeypatch.setattr(scoring.Scorer, "lack_of_fit", lambda self: 0.0)
    assert np.count_nonzero(AL(4).fit(levels).coef_) < 0.7 * np.count_nonzero(model.coef_)
