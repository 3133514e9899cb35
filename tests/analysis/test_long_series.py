import numpy as np
import pytest

from robust_svar import OLSVAR
from robust_svar.series.dynamics import Dynamics
from robust_svar.series.lag_design import LagDesign
from robust_svar.studies import VARScenario, sparse_process
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.forecasting.resampling import _Refitter, innovations_of
from robust_svar.var.analysis.gaps import regression_through_gaps
from robust_svar.var.analysis.inference.debiasing import _overlaps

PROCESS = sparse_process(3, 2)
DYNAMICS = Dynamics(LagDesign(3, 2, intercept=False), np.vstack(PROCESS.coef.swapaxes(1, 2)), PROCESS.sigma)


def test_a_long_run_obeys_the_recursion():
    rng = np.random.default_rng(0)
    recent, inputs = rng.normal(size=(2, 2, 3)), rng.normal(size=(2, 5000, 3))
    paths = np.concatenate([recent, DYNAMICS.run(recent, inputs)], axis=1)
    explained = paths[:, 1:-1] @ PROCESS.coef[0].T + paths[:, :-2] @ PROCESS.coef[1].T
    np.testing.assert_allclose(paths[:, 2:] - explained, inputs, atol=1e-12)


@pytest.mark.parametrize("shape", [(9000, 3), (200, 40), (20, 40)])
def test_the_band_of_the_hat_matrix_is_summed_across_blocks(shape):
    hat, X = np.random.default_rng(0).normal(size=(2, *shape))
    np.testing.assert_allclose(_overlaps(hat, X, 30), [np.sum(hat[:-h] * X[h:]) for h in range(1, 31)])


def test_a_long_draw_is_refitted_by_weighted_least_squares():
    rng = np.random.default_rng(0)
    series, exog = VARScenario(PROCESS, 15_000).draw(0).series, rng.normal(size=(15_000, 1))
    basis = Basis.of(OLSVAR(2, exog_lags=3).fit(series, exog))
    weights = np.minimum(rng.uniform(0, 5, 14_997), 1)
    B, squares, _ = _Refitter(basis, innovations_of(basis, rng))._least_squares(basis.values, weights)
    X, Y, root = basis.regression.X, basis.regression.Y, np.sqrt(weights)[:, None]
    np.testing.assert_allclose(B, np.linalg.lstsq(X * root, Y * root)[0], atol=1e-10)
    np.testing.assert_allclose(squares, (Y - X @ B).T @ (Y - X @ B))


def test_gaps_of_one_pattern_are_filtered_as_they_would_be_alone():
    values, unknown = np.random.default_rng(0).normal(size=(60, 3)), np.zeros((60, 3), dtype=bool)
    unknown[10::20, 0] = unknown[11::20, 2] = unknown[19::20, 1] = True

    def filtered(rows):
        return regression_through_gaps(DYNAMICS, values[rows], values[rows, :0], unknown[rows])

    whole = filtered(slice(None))
    for first in (5, 25, 45):
        part = filtered(slice(first, first + 15))
        np.testing.assert_allclose(whole.X[first : first + 13], part.X)
        np.testing.assert_allclose(whole.precision[first : first + 13], part.precision)
    for together, alone in zip(whole.last, part.last, strict=True):
        np.testing.assert_allclose(together, alone)
