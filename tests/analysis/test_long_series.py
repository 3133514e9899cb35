import numpy as np

from robust_svar.studies import sparse_process
from robust_svar.var.analysis.gaps import regression_through_gaps
from robust_svar.var.design import Layout
from robust_svar.var.dynamics import Dynamics

PROCESS = sparse_process(3, 2)
DYNAMICS = Dynamics(Layout(3, 2, intercept=False), np.vstack(PROCESS.coef.swapaxes(1, 2)), PROCESS.sigma)


def test_a_long_run_obeys_the_recursion():
    rng = np.random.default_rng(0)
    recent, inputs = rng.normal(size=(2, 2, 3)), rng.normal(size=(2, 5000, 3))
    paths = np.concatenate([recent, DYNAMICS.run(recent, inputs)], axis=1)
    explained = paths[:, 1:-1] @ PROCESS.coef[0].T + paths[:, :-2] @ PROCESS.coef[1].T
    np.testing.assert_allclose(paths[:, 2:] - explained, inputs, atol=1e-12)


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
