import cvxpy as cp
import numpy as np
import pytest

from robust_svar import InputError, SparseVAR, load
from robust_svar.drivers import GraphicalLasso

CHAIN = np.eye(8) + 0.45 * (np.eye(8, k=1) + np.eye(8, k=-1))


def noise(rows):
    return np.random.default_rng(0).multivariate_normal(np.zeros(8), np.linalg.inv(CHAIN), rows)


def test_the_precision_minimises_its_declaration():
    correlation, P = np.corrcoef(noise(60).T), cp.Variable((8, 8), PSD=True)
    size = cp.sum(cp.abs(cp.multiply(1 - np.eye(8), P)))
    cp.Problem(cp.Minimize(cp.trace(correlation @ P) - cp.log_det(P) + 0.15 * size)).solve("CLARABEL")
    units = np.outer(*[np.geomspace(1e-3, 1e3, 8)] * 2)
    np.testing.assert_allclose(
        GraphicalLasso(0.15).precision(correlation * units, 60) * units, P.value, atol=2e-3
    )


def test_a_var_whitens_by_a_sparse_precision(tmp_path):
    series = noise(400) * np.arange(1, 9)
    series[1:] += 0.5 * series[:-1]
    model = SparseVAR(1, whitener=GraphicalLasso(0.2), clean=False).fit(series)
    assert model.precision_[CHAIN != 0].all()
    assert np.mean(model.precision_[CHAIN == 0] == 0) > 0.6
    model.save(tmp_path / "model.svar")
    assert load(tmp_path / "model.svar").whitener == GraphicalLasso(0.2)
    diagonal = SparseVAR(1, whitener="diagonal", clean=False).fit(series)
    np.testing.assert_allclose(diagonal.precision_, np.diag(1 / diagonal.sigma_.diagonal()), rtol=0.02)


def test_more_series_than_rows():
    series = np.random.default_rng(0).standard_normal((15, 20))
    assert (
        np.linalg.eigvalsh(SparseVAR(1, whitener=GraphicalLasso(), clean=False).fit(series).precision_)[0] > 0
    )


def test_a_wrong_whitener_is_named():
    with pytest.raises(InputError, match="whitener must be"):
        SparseVAR(whitener="sparse").fit(noise(50))
