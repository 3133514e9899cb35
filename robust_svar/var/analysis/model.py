"""Everything an analyst does after the fit, as methods of the fitted model."""

from __future__ import annotations

from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar.errors import note, require, require_choice, require_count
from robust_svar.problems import Shrinkage
from robust_svar.series import Panel
from robust_svar.var.analysis.basis import Basis, standardised_dynamics
from robust_svar.var.analysis.connectedness import Connectedness, RollingConnectedness, WindowFits
from robust_svar.var.analysis.diagnostics import Whiteness, whiteness_test
from robust_svar.var.analysis.error_correction import ErrorCorrection, error_correction
from robust_svar.var.analysis.forecasting.intervals import check_alpha
from robust_svar.var.analysis.forecasting.model import ForecastingVAR
from robust_svar.var.analysis.identities import Identity, named_identities
from robust_svar.var.analysis.impulses import (
    ImpulseResponses,
    VarianceDecomposition,
    accumulated,
    percentile_bands,
    summed_series,
)
from robust_svar.var.analysis.inference.draws import Resampling, draw_models
from robust_svar.var.analysis.inference.granger import GrangerTest, GrangerTests
from robust_svar.var.analysis.inference.intervals import coefficient_intervals
from robust_svar.var.analysis.propagation import impact_of, impulse_kind, moving_average, variance_shares
from robust_svar.var.analysis.unit_roots import adf_tests
from robust_svar.var.convex import ConvexVAR

Identified = TypeVar("Identified", covariant=True)


class Scheme(Protocol[Identified]):
    """A way to identify shocks, such as those in `robust_svar.structural`."""

    def identify(self, model: AnalysedVAR) -> Identified: ...


class AnalysedVAR(ForecastingVAR):
    """The analysis of a fitted VAR. `seed` fixes a result, whatever `n_jobs` or Dask `client` computes it."""

    def _convex(self, panel: Panel, exog: Panel) -> ConvexVAR:
        raise NotImplementedError

    def irf(
        self,
        steps: int = 10,
        orthogonal: bool = False,
        *,
        generalised: bool = False,
        cumulative: Any = False,
        draws: int = 0,
        alpha: float = 0.05,
        seed: int = 0,
        n_jobs: int = 1,
        client: Any = None,
    ) -> ImpulseResponses:
        """Impulse responses, (steps + 1, k, k) as [h, response, impulse], with bands if `draws` is given.

        A plain impulse is one unit. An orthogonal one is one deviation, and moves only later columns at once.
        A generalised one is one deviation, and moves every series as their correlations suggest.
        `cumulative` adds up the responses over the steps: True for all series, or the names of some.
        """
        kind = impulse_kind(orthogonal, generalised)
        fitted, scale = self._propagating(steps, least=0), self.scaling_.scale
        check_alpha(alpha)
        summed = summed_series(cumulative, self.columns_)
        require_count(draws, "draws", least=0)
        units = scale[:, None] / (scale if kind == "plain" else 1.0)
        terms = moving_average(fitted[0], impact_of(fitted[1], kind))
        values, lower, upper = np.array(list(accumulated(terms, summed, steps + 1))) * units, None, None
        if draws:
            drawn = draw_models(self._inference_basis(), Resampling(draws, seed, n_jobs, client))
            terms = accumulated(drawn.responses(impact_of(drawn.sigma, kind)), summed, steps + 1)
            bands = percentile_bands(terms, alpha) * units
            lower, upper = np.minimum(bands[0], values), np.maximum(bands[1], values)
        index, names = pd.RangeIndex(steps + 1), self.columns_
        return ImpulseResponses(values, index, names, names, kind, cumulative, lower, upper, alpha)

    def fevd(self, steps: int = 10, generalised: bool = False) -> VarianceDecomposition:
        """Each impulse's share of each series' forecast error variance, (steps, k, k), at steps 1 and on.

        Impulses are orthogonal, in the order of the columns; or generalised, with rows scaled to sum to one.
        """
        kind = impulse_kind(not generalised, generalised)
        shares = variance_shares(*self._propagating(steps), steps, generalised)
        return VarianceDecomposition(shares, pd.RangeIndex(1, steps + 1), self.columns_, self.columns_, kind)

    def identify(self, scheme: Scheme[Identified]) -> Identified:
        """Structural shocks, by `Recursive`, `LongRun`, `Signs` or `Instrument` from `robust_svar.structural`."""
        self._require_fitted()
        require(
            hasattr(scheme, "identify") and not isinstance(scheme, type),
            f"identify takes a scheme from robust_svar.structural, such as Recursive(), not {scheme!r}.",
        )
        return scheme.identify(self)

    def error_correction(
        self,
        rank: int | None = None,
        *,
        lags: int | None = None,
        alpha: float = 0.05,
        drift: bool | None = None,
    ) -> ErrorCorrection:
        """For series in levels: the long-run relations among them, and the speeds at which they adjust.

        Args:
            rank: the number of relations; by default the first that the trace test at level `alpha` accepts.
            lags: by default the model's, unless a penalised fit chose them: then Hannan and Quinn's order.
            drift: whether the series trend, which the test's distribution depends on; by default it is found.
        """
        check_alpha(alpha)
        require_choice(drift, "drift", (None, True, False))
        for identity in self.identities():
            require(
                False, f"The series hold an identity: {identity}. Drop {identity.series!r} and fit again."
            )
        if lags is None and not (self.fit_.lam and self.get_params()["lags"] == "auto"):
            lags = self.lags_
        labels = self.data_.labels, self.columns_
        return error_correction(Basis.of(self), self.scaling_, labels, rank, lags, alpha, drift)

    def connectedness(self, steps: int = 10, generalised: bool = True) -> Connectedness:
        """Diebold and Yilmaz's table, in percent, from the variance decomposition `steps` ahead."""
        shares = self.fevd(steps, generalised).values[-1]
        return Connectedness(pd.DataFrame(100 * shares, self.columns_, self.columns_))

    def rolling_connectedness(
        self,
        window: int,
        steps: int = 10,
        generalised: bool = True,
        *,
        stride: int = 1,
        n_jobs: int = 1,
        client: Any = None,
    ) -> RollingConnectedness:
        """Connectedness from a new fit to every `stride`-th window of the cleaned series, ending with the last."""
        self._propagating(steps)
        require_count(stride, "stride")
        require_choice(generalised, "generalised", (True, False))
        fits = WindowFits(Basis.of(self), self._convex(self.data_, self.exog_), self.scaling_.scale, window)
        ends = np.arange(len(self.data_.values), window - 1, -stride)[::-1]
        tables = fits.tables(ends, steps, generalised, n_jobs, client)
        return RollingConnectedness(tables, self.data_.labels[ends - 1], self.columns_)

    def conf_int(self, alpha: float = 0.05, *, robust: bool = True) -> pd.DataFrame:
        """`coef_table(zeros=True)` with debiased estimates, standard errors, 1 - alpha bounds and p-values.

        They allow for selection, and cover zeroed coefficients too. `robust=False` gives the textbook formulas,
        which assume constant volatility and keep least squares' small-sample bias.
        """
        check_alpha(alpha)
        require_choice(robust, "robust", (True, False))
        return coefficient_intervals(self, self._inference_basis(), alpha, robust)

    def granger_test(
        self, source: Any, target: Any, *, lags: int | None = None, robust: bool = True
    ) -> GrangerTest:
        """Test that `source` does not help to predict `target`, given all else. Each is a name or a list."""
        return self._granger(lags, robust).joint_test(source, target)

    def granger_tests(self, *, lags: int | None = None, robust: bool = True) -> pd.DataFrame:
        """One row for each ordered pair, exogenous sources included. `q_value` allows for their number.

        `strength` is the norm of the fit's standardised coefficients, with the sign of their sum. A penalised
        fit tests the lags at which the data show any link. With `lags`, the tests are in a VAR of that order.
        """
        return self._granger(lags, robust).all_pairs()

    def granger_network(self, fdr: float | None = None) -> pd.DataFrame:
        """The edges, strongest first: the links that the fit kept, or those found at a false discovery rate.

        The default's shrinkage keeps every link, so its rate is 5% unless another is given.
        """
        self._require_fitted()
        if fdr is None and isinstance(self.problem_.penalty, Shrinkage):
            fdr = 0.05
        if fdr is not None:
            check_alpha(fdr, "fdr")
        tests = self.granger_tests()
        edges = tests[tests["strength"] != 0 if fdr is None else tests["q_value"] <= fdr]
        return edges.sort_values("strength", key=abs, ascending=False, kind="stable", ignore_index=True)

    def identities(self) -> list[Identity]:
        """The series that are, up to rounding, a weighted sum of earlier columns."""
        return named_identities(Basis.of(self).identities, self.scaling_.scale, self.columns_)

    def roots(self) -> Floats:
        """The companion matrix's eigenvalues, largest modulus first. They are statsmodels' roots, inverted."""
        self._require_fitted()
        return standardised_dynamics(self).roots()

    def is_stable(self) -> bool:
        """Whether all roots lie inside the unit circle, so that impulses die out."""
        self._require_fitted()
        return not standardised_dynamics(self).has_root_beyond(1)

    def whiteness(self, lags: int | None = None) -> Whiteness:
        """Test for autocorrelation left in the residuals, by default up to 10 lags past the model's."""
        return whiteness_test(Basis.of(self), self.columns_, lags)

    def adf(self, regression: str = "c", max_lags: int | None = None) -> pd.DataFrame:
        """`adf_tests` of the cleaned and transformed series, each from its first observed row to its last.

        Of several recordings, the longest is tested.
        """
        self._require_fitted()
        rows = max(self.data_.spans, key=lambda span: span.stop - span.start)
        seen = ~np.isnan(self._transformed(self.data_.values)[rows])
        within = np.maximum.accumulate(seen) & np.maximum.accumulate(seen[::-1])[::-1]
        values = np.where(within, self._transformed((self.repair_ or self.data_).values)[rows], np.nan)
        return adf_tests(pd.DataFrame(values, columns=self.columns_), regression, max_lags)

    def _inference_basis(self) -> Basis:
        basis = Basis.of(self)
        for identity in named_identities(basis.identities, self.scaling_.scale, self.columns_):
            note(
                f"The series hold an identity: {identity}. The data cannot tell the effect of "
                f"{identity.series!r} from that of its parts, so only they are tested. Consider dropping it."
            )
        return basis.with_identities()

    def _granger(self, lags: int | None, robust: bool) -> GrangerTests:
        require_choice(robust, "robust", (True, False))
        basis = self._inference_basis()
        sources = self.columns_.append(self.exog_columns_) if len(self.exog_columns_) else self.columns_
        return GrangerTests(basis, sources, lags, robust)

    def _propagating(self, steps: int, least: int = 1) -> tuple[Floats, Floats]:
        """The standardised lag rows of B, and Sigma, once `steps` matrices are known to fit."""
        self._require_fitted()
        require_count(steps, "steps", least)
        check_cells(3 * steps * len(self.columns_) ** 2, "The responses", "Use fewer steps.")
        fitted = Basis.of(self).with_identities().dynamics if self.lam_ else standardised_dynamics(self)
        return fitted.B[: fitted.design.lagged], fitted.sigma
