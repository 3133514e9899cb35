"""Whole cross-validated fits with terms that are not convex, or that impose more than zeros."""

import cvxpy as cp
import numpy as np
import pytest

from robust_svar import OLSVAR, PaperVAR, SparseVAR
from robust_svar.datasets import load_macro
from robust_svar.problems import L1, FusedLags, Huber, Penalty, Tukey
from robust_svar.studies import MissingCells, VARProcess, VARScenario, paper_process

pytestmark = pytest.mark.filterwarnings("ignore::robust_svar.errors.Note")


def test_shocks_that_strike_every_series_do_not_hide_in_the_whitener():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((400, 4)) + 8 * (rng.random((400, 1)) < 0.1)
    series = VARProcess(0.5 * np.eye(4)[None], np.eye(4)).respond(noise)

    def bias(**options):
        return PaperVAR(1, refit="loss", lam=2.0, **options).fit(series).intercept_.mean()

    robust = bias(loss=Huber(), whitener="robust")
    assert 2 * abs(bias(loss=Tukey())) < robust < bias(loss=Huber()) / 2


def test_a_loss_that_levels_off_fits_series_in_levels():
    levels = np.log(load_macro(levels=True).iloc[:, :3])
    model = SparseVAR(2, loss=Tukey(), cv=3, clean=False).fit(levels)
    usual = OLSVAR(2).fit(levels).residuals_.abs().median()
    np.testing.assert_array_less(model.residuals_.abs().median(), 1.2 * usual)
    assert model.selection_.lams[0] < 1e-2 * model.selection_.grid[0]


class OwnFused(Penalty):
    def expression(self, b, weights):
        return cp.sum(cp.abs(b)) + cp.sum(cp.abs(b[3:] - b[:-3]))


class Laplacian(Penalty):
    def expression(self, b, weights):
        return cp.sum_squares(b[1:] - b[:-1])


EQUAL_LAGS = VARScenario(VARProcess(np.tile(0.25 * np.eye(3), (3, 1, 1)), np.eye(3)), rows=300).draw(0).series


@pytest.mark.parametrize("penalty", [FusedLags(), OwnFused()], ids=repr)
def test_ties_outlast_the_procedure(penalty):
    own = PaperVAR(3, penalty=penalty, gamma=0).fit(EQUAL_LAGS).coef_.diagonal(axis1=1, axis2=2)
    assert own.all()
    assert np.isclose(own[1:], own[:-1], atol=1e-5).sum() >= 2


def test_a_smooth_part_outlasts_the_procedure():
    both, plain = (
        PaperVAR(3, penalty=each, lam=5.0).fit(EQUAL_LAGS) for each in (20 * Laplacian() + L1(), L1())
    )
    np.testing.assert_array_equal(both.fit_.coef, both.fit_.first_stage.coef)
    assert abs(both.coef_ - plain.coef_).max() > 0.05


def test_filled_cells_are_not_taken_for_evidence():
    """Without `ImputedData.information`, these draws keep several false coefficients."""
    false = 0
    for seed in range(3):
        draw = VARScenario(paper_process(), damage=MissingCells(0.4)).draw(seed)
        false += np.count_nonzero(SparseVAR(1, lam="auto").fit(draw.series).coef_[draw.coef == 0])
    assert false <= 1


def test_a_series_with_many_gaps_needs_stronger_evidence():
    series = VARScenario().draw(0).series
    series[np.random.default_rng(0).random(len(series)) < 0.75, 1] = np.nan
    weights = SparseVAR(1, lam=10.0, gamma=0).fit(series).problem_.weights
    assert min(weights[1].min(), weights[:, 1].min()) > 3 * weights[0, 0]
