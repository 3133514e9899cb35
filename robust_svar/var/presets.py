"""The estimators of Kim and Baek (2022), and their baselines. None cleans unless asked to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from robust_svar.cleaning import Cleaning
from robust_svar.drivers import BlockFolds
from robust_svar.drivers.whitening import Whitener
from robust_svar.problems import L1, Absolute, Huber, Loss, Penalty, Squared
from robust_svar.solvers import Solver
from robust_svar.var.model import SparseVAR


class _Preset(SparseVAR):
    """`SparseVAR` with its loss and penalty fixed, the usual BIC for lags, and least squares as second stage."""

    _follows_paper = True
    penalty: Penalty | None = L1()
    shrink_to = "zero"
    whitener: Whitener = "full"

    def __init__(
        self,
        lags: int | Literal["auto"] = "auto",
        *,
        lam: float | Sequence[float] | str = "sparse",
        clean: bool | Cleaning = False,
        intercept: bool = True,
        exog_lags: Any = 0,
        constraints: Any = (),
        gamma: float = 1.0,
        cv: int | BlockFolds = 10,
        refit: Literal["loss", "gls"] | None = "gls",
        max_lags: int | None = None,
        solver: str | Solver = "auto",
        transform: Any = None,
    ) -> None:
        self._take(locals())

    def _take(self, arguments: dict[str, Any]) -> None:
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])


class PaperVAR(_Preset):
    """The paper's procedure with any loss and penalty, so that a new term can be compared fairly with its own.

    `PaperVAR()` is `AL()`, and `PaperVAR(loss=Huber())` is `HAL()`. The arguments are those of `SparseVAR`. The
    second stage is least squares, so the loss only picks the zeros; with `refit="loss"` it sets the sizes too.
    """

    def __init__(
        self,
        lags: int | Literal["auto"] = "auto",
        *,
        loss: Loss | None = None,
        penalty: Penalty | None = None,
        lam: float | Sequence[float] | str = "sparse",
        clean: bool | Cleaning = False,
        intercept: bool = True,
        exog_lags: Any = 0,
        constraints: Any = (),
        gamma: float = 1.0,
        cv: int | BlockFolds = 10,
        refit: Literal["loss", "gls"] | None = "gls",
        whitener: Whitener = "full",
        transform: Any = None,
        max_lags: int | None = None,
        solver: str | Solver = "auto",
    ) -> None:
        self._take(locals())


class AL(_Preset):
    """The adaptive lasso: sum of R² + lam·sum of w·|B|, for whitened residuals R and w = 1 / |pilot|^gamma."""

    loss = Squared()


class LAL(_Preset):
    """The least-absolute-deviations adaptive lasso: sum of |R| + lam·sum of w·|B|."""

    loss = Absolute()


class HAL(_Preset):
    """The Huber adaptive lasso: sum of H(R / s) + lam·sum of w·|B|, with M = 1.345 and a robust scale s."""

    loss = Huber(1.345)


class LassoVAR(_Preset):
    """The plain lasso: equal weights, the least cross-validated error, and least squares on the non-zeros."""

    loss = Squared()
    gamma = 0.0
    refit = "gls"

    def __init__(
        self,
        lags: int | Literal["auto"] = "auto",
        *,
        lam: float | Sequence[float] | str = "min",
        clean: bool | Cleaning = False,
        intercept: bool = True,
        exog_lags: Any = 0,
        constraints: Any = (),
        cv: int | BlockFolds = 10,
        max_lags: int | None = None,
        solver: str | Solver = "auto",
        transform: Any = None,
    ) -> None:
        self._take(locals())


class OLSVAR(_Preset):
    """Ordinary least squares: no penalty and no zeros."""

    loss = Squared()
    lam, gamma, cv, refit, solver = 0.0, 0.0, 10, None, "auto"

    def __init__(
        self,
        lags: int | Literal["auto"] = "auto",
        *,
        clean: bool | Cleaning = False,
        intercept: bool = True,
        exog_lags: Any = 0,
        constraints: Any = (),
        max_lags: int | None = None,
        transform: Any = None,
    ) -> None:
        self._take(locals())
