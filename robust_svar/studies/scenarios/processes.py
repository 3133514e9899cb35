"""Stable vector autoregressions to simulate from."""

from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, log

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_design
from robust_svar.errors import InputError, require, require_count
from robust_svar.series.recursion import add_lagged

_LONGEST_BURN_IN = 100_000


@dataclass(frozen=True, eq=False)
class VARProcess:
    """y_t = A_1 y_(t-1) + ... + A_p y_(t-p) + z_t, where z_t has covariance `sigma`.

    Attributes:
        coef: (lags, k, k), laid out as an estimator's `coef_`; or (k, k) for one lag.
        sigma: (k, k); the identity by default.
        name: stands for the process in tables.
    """

    coef: Floats = field(repr=False)
    sigma: Floats = field(default=None, repr=False)  # type: ignore[arg-type]  # filled in on construction
    name: str = "custom"

    def __post_init__(self) -> None:
        coef = np.array(self.coef, dtype=float, ndmin=3)
        valid = coef.ndim == 3 and coef.shape[1] == coef.shape[2] and coef.size and np.isfinite(coef).all()
        require(valid, f"coef must be finite, with shape (lags, k, k); its shape is {np.shape(self.coef)}.")
        k = coef.shape[1]
        sigma = np.eye(k) if self.sigma is None else np.array(self.sigma, dtype=float, ndmin=2)
        symmetric = sigma.shape == (k, k) and np.allclose(sigma, sigma.T)
        require(symmetric, f"sigma must be a symmetric matrix of shape {(k, k)}.")
        try:
            vars(self).update(coef=coef, sigma=sigma, _factor=np.linalg.cholesky(sigma))
        except np.linalg.LinAlgError:
            raise InputError("sigma must be positive definite.") from None
        require(
            self.root < 1, f"The process is not stable: its largest root is {self.root:.4g}. Shrink coef."
        )

    @property
    def lags(self) -> int:
        return len(self.coef)

    @property
    def series(self) -> int:
        return len(self.sigma)

    @cached_property
    def root(self) -> float:
        """The largest modulus among the eigenvalues of the companion matrix."""
        return _largest_root(self.coef)

    @property
    def burn_in(self) -> int:
        """The rows after which a start at zero has faded to a ten-thousandth."""
        return min(100 + self.lags + ceil(log(1e-4) / log(max(self.root, 0.1))), _LONGEST_BURN_IN)

    def correlate(self, noise: Floats) -> Floats:
        """Innovations of covariance `sigma`, from uncorrelated noise of unit variance, (T, k)."""
        return noise @ vars(self)["_factor"].T

    def respond(self, innovations: Floats) -> Floats:
        """The series, (T, k), that these innovations drive from a start at zero."""
        series = np.array(innovations, dtype=float, order="C")
        require(series.shape[1:] == (self.series,), f"innovations must have {self.series} columns.")
        add_lagged(series[None], self.coef, 0)
        return series


def paper_process(delta: float = 1.0) -> VARProcess:
    """The six-series VAR(1) of Kim and Baek (2022). `delta` is the first innovation's deviation."""
    coef = np.zeros((6, 6))
    coef[range(6), [0, 3, 4, 0, 2, 5]] = 0.8, 0.3, -0.3, 0.6, 0.6, 0.8
    sigma = np.eye(6)
    sigma[0] = sigma[:, 0] = delta * np.array([delta, 1 / 4, 1 / 6, 1 / 8, 1 / 10, 1 / 12])
    return VARProcess(coef, sigma, "paper" if delta == 1 else f"paper, delta {delta:g}")


def sparse_process(
    series: int,
    lags: int = 1,
    *,
    links: int = 2,
    own: float = 0.4,
    strength: float = 0.25,
    correlation: float = 0.5,
    root: float | None = None,
    seed: int = 0,
) -> VARProcess:
    """A random sparse VAR, with sigma[i, j] = correlation^|i - j|.

    Each equation has `own` on its own first lag and `links` more entries of ±`strength`, anywhere among
    its lags. The last lag is always used. `root` rescales the lags so that the largest root has that modulus.
    """
    require_count(series, "series")
    require_count(lags, "lags")
    require_count(links, "links", least=0)
    require_count(seed, "seed", least=0)
    check_design(1, series * lags, series, "Use fewer series or lags.")
    require(links < series * lags, f"links must be below series times lags, {series * lags}, not {links}.")
    require(-1 < correlation < 1, f"correlation must lie strictly between -1 and 1, not {correlation!r}.")
    require(root is None or 0 < root < 1, f"root must lie strictly between 0 and 1, not {root!r}.")
    rng = np.random.default_rng(seed)
    coef = _scatter(series, lags, links, strength, rng)
    while links and strength and not coef[-1].any():
        coef = _scatter(series, lags, links, strength, rng)
    coef[0] += own * np.eye(series)
    given = _largest_root(coef)
    if root is None:
        require(given < 1, f"These coefficients have a root of {given:.3g}. Give root=, or shrink them.")
    else:
        require(given > 1e-6, "These coefficients have no root to rescale. Give own a value other than 0.")
        coef *= (root / given) ** np.arange(1, lags + 1)[:, None, None]
    sigma = correlation ** np.abs(np.subtract.outer(np.arange(series), np.arange(series)))
    usual = {"links": (links, 2), "own": (own, 0.4), "strength": (strength, 0.25), "root": (root, None)}
    usual |= {"correlation": (correlation, 0.5), "seed": (seed, 0)}
    changed = [f"{name} {value:g}" for name, (value, default) in usual.items() if value != default]
    return VARProcess(coef, sigma, ", ".join([f"{series} series", f"VAR({lags})", *changed]))


def _scatter(series: int, lags: int, links: int, strength: float, rng: np.random.Generator) -> Floats:
    coef = np.zeros((lags, series, series))
    for equation in range(series):
        places = rng.choice(lags * series - 1, links, replace=False)
        places += places >= equation  # steps over the own first lag
        coef[places // series, equation, places % series] = strength * rng.choice([-1.0, 1.0], links)
    return coef


def _largest_root(coef: Floats) -> float:
    lags, series, _ = coef.shape
    companion = np.eye(lags * series, k=-series)
    companion[:series] = np.hstack(list(coef))
    return float(np.abs(np.linalg.eigvals(companion)).max())
