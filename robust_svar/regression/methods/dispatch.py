"""Each method as a choice of row weights, and the weighted least-squares stage that they all end in."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.regression.auto.normal_search import best_split, variance_inflation
from robust_svar.regression.auto.review import screen
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.regression.inference.uncertainty import Uncertainty
from robust_svar.regression.methods.bisquare import m_scale, mm_estimate, mm_variance, s_estimate
from robust_svar.regression.methods.trimmed import lms, lts
from robust_svar.regression.methods.wste import SelfTunedFit, wste

STARTS = ("wste", "lms", "lts", "s", "mm")
METHODS = ("auto", "rwste", "wls", *STARTS)
_KEEP_WITHIN = 2.5  # deviations: the rows that WLS and RWSTE use


@dataclass(frozen=True, eq=False)
class Estimate:
    """Least squares with `weights`, in the data's units and with the intercept first.

    `inference` is None for WSTE, LMS, LTS and S, which have no usable covariance of their own.
    """

    coefs: Floats
    weights: Floats
    outliers: Mask
    scale: float
    inference: Uncertainty | None
    suspects: Mask
    rivals: tuple[Mask, ...] = ()  # other sets of rows that the default nearly kept

    def unsorted(self, order: Ints) -> "Estimate":
        """The same fit for the rows as they were before they were taken in `order`."""
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        by_row = {name: getattr(self, name)[places] for name in ("weights", "outliers", "suspects")}
        return replace(self, **by_row, rivals=tuple(rival[places] for rival in self.rivals))


class Methods:
    """Every method on one sample. A search runs once, however many methods build on it."""

    def __init__(self, sample: ScaledRows, cutoff: float, seed: int) -> None:
        self.sample, self.cutoff, self.seed = sample, cutoff, seed

    def estimate(self, method: str, start: str = "wste") -> Estimate:
        """The fit of one of `METHODS`. `start` is for "wls"."""
        if method in ("auto", "rwste", "mm"):
            return {"auto": self._auto, "rwste": self._rwste, "mm": self._mm}[method]()
        weights = self._weights(start if method == "wls" else method)
        coefs = self.sample.accurate_fit(weights)[0]
        kept = self.sample.within(coefs, _KEEP_WITHIN)
        if method == "wls":
            return self._on_rows(kept)
        scale = self._s_scale if method == "s" else self.sample.residual_scale(self.sample.residuals(coefs))
        return self._estimate(coefs, weights, kept, scale, None)

    def under_normal_noise(self) -> Uncertainty:
        """That of least squares on the bulk of the rows, which the methods without their own borrow."""
        split, _ = best_split(self.sample, self.seed)
        inference = self._on_rows(split.kept, variance_inflation(split)).inference
        assert inference is not None
        return inference

    def _auto(self) -> Estimate:
        kept, suspects, rivals = screen(self.sample, self.seed)
        return replace(self._on_rows(kept), suspects=suspects, rivals=tuple(rivals))

    def _on_rows(self, kept: Mask, inflation: float = 1.0) -> Estimate:
        weights, df = kept.astype(float), int(kept.sum()) - self.sample.q
        coefs, root, squares = self.sample.accurate_fit(weights)
        sigma = max(np.sqrt(squares / df), self.sample.resolution)
        return self._estimate(coefs, weights, kept, sigma, (root * (sigma * np.sqrt(inflation)), df))

    def _rwste(self) -> Estimate:
        sample, tuned = self.sample, self._wste
        coefs = sample.accurate_fit(tuned.weights)[0]
        kept = sample.within(coefs, _KEEP_WITHIN)
        weights, df = tuned.tuning * kept / tuned.tuning[kept].mean(), int(kept.sum()) - sample.q
        sigma = max(np.sqrt(weights[kept] @ sample.residuals(coefs)[kept] ** 2 / df), sample.resolution)
        root = sample.accurate_fit(weights)[1]
        return self._estimate(coefs, tuned.weights, kept, sigma, (root * sigma, df))

    def _mm(self) -> Estimate:
        sample, weights, scale = self.sample, self._weights("mm"), self._s_scale
        coefs, root, _ = sample.accurate_fit(weights)
        deviation = max(np.sqrt(mm_variance(sample, sample.residuals(coefs), scale)), sample.resolution)
        kept = sample.within(coefs, _KEEP_WITHIN)
        return self._estimate(coefs, weights, kept, scale, (root * deviation, sample.n - sample.q))

    def _weights(self, start: str) -> Floats:
        if start == "wste":
            return self._wste.weights
        if start == "s":
            return self._s_weights
        if start == "mm":
            return mm_estimate(self.sample, self.sample.fit(self._s_weights), self._s_scale)
        return {"lms": lms, "lts": lts}[start](self.sample, self.seed)

    @cached_property
    def _wste(self) -> SelfTunedFit:
        return wste(self.sample, self.cutoff)

    @cached_property
    def _s_weights(self) -> Floats:
        return s_estimate(self.sample, self.seed)

    @cached_property
    def _s_scale(self) -> float:
        return m_scale(self.sample, self.sample.residuals(self.sample.fit(self._s_weights)))

    def _estimate(
        self,
        coefs: Floats,
        weights: Floats,
        kept: Mask,
        scale: float,
        root_and_df: tuple[Floats, int] | None,
    ) -> Estimate:
        """Carry a fit back to the data's units. A scale that is only rounding error becomes 0."""
        sample, unit, inference = self.sample, float(self.sample.scale[-1]), None
        coefs = sample.coefs_in_data_units(coefs)
        if root_and_df is not None:
            root, df = root_and_df
            inference = Uncertainty(coefs, sample.in_data_units(root), df, float(scale * unit))
        noise = float(scale * unit) if scale > sample.resolution else 0.0
        return Estimate(coefs, weights, ~kept, noise, inference, suspects=np.zeros(sample.n, dtype=bool))
