"""The noise of the rows that a fit kept: what kind it is, and how far from the plane a new response may fall."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from robust_svar._base.arrays import Floats
from robust_svar.regression.core.sample import ScaledRows, canonical_order
from robust_svar.regression.noise.spread import SpreadFactor, fit_spread, spread_at
from robust_svar.regression.noise.structure import fit_curve, is_mass, jitter, response_step

_LEVEL = 0.01  # of each test for a departure from normal noise
_FEW_VALUES = 10
_ROWS_FOR_SHAPE = 20  # with fewer, the tests of skewness and kurtosis do not hold their level


@dataclass(frozen=True, eq=False, repr=False)
class NoiseModel:
    """What was found in the noise, beyond normal noise of one variance.

    `findings` maps each of "few values", "mass at zero", "spread", "curvature", "skew" and "heavy tails" that
    was found to a phrase. Printing the model gives the phrases.
    """

    findings: dict[str, str]
    factors: list[SpreadFactor]  # column 0 is the fitted value
    errors: Floats  # each row's deletion residual over its spread, in rising order
    bounds: tuple[float, float]  # of the response

    def __repr__(self) -> str:
        return "; ".join(self.findings.values()) or "no departure from normal noise of one variance"

    def reach(self, X: Floats, fitted: Floats, alpha: float) -> tuple[Floats, Floats]:
        """The alpha / 2 and 1 - alpha / 2 quantiles of the noise in each new row.

        They are taken at the ranks that give the level in a sample of any size, as in conformal prediction.
        Beyond the largest error seen, the tail is taken as exponential.
        """
        share = max(alpha / 2, 1 / (len(self.errors) + 1))
        ends = np.quantile(self.errors, [share, 1 - share], method="weibull")
        middle = np.median(self.errors)
        low, high = middle + (ends - middle) * (np.log(alpha) / np.log(2 * share) if share > alpha / 2 else 1)
        spread = self._spread(X, fitted)
        return low * spread, high * spread

    def deviation(self, X: Floats, fitted: Floats) -> Floats:
        """The noise's standard deviation in each row."""
        return np.sqrt(np.mean(self.errors**2)) * self._spread(X, fitted)

    def _spread(self, X: Floats, fitted: Floats) -> Floats:
        return spread_at(self.factors, np.vstack([fitted, X.T]))


def fit_noise(X: Floats, y: Floats, names: list[str]) -> NoiseModel:
    """Describe the noise about least squares on these rows. `names` are those of X's columns."""
    order = canonical_order(X, y)
    X, y, everyone = X[order], y[order], np.ones(len(y), dtype=bool)
    sample, labels = ScaledRows.standardise(X, y), ["the fitted value", *names]
    coefs, root, _ = sample.accurate_fit(np.ones(sample.n))
    residuals, unit = sample.residuals(coefs), sample.scale[-1]
    room = 1 - np.square(sample.rows[:, :-1] @ root).sum(axis=1)
    free = room > 1e-8  # the only row of a category has no error
    errors, columns = residuals[free] / np.sqrt(room[free]), np.vstack([y - unit * residuals, X.T])[:, free]
    findings, bounds = _ties(y)
    if np.abs(errors).max() <= sample.resolution:
        return NoiseModel({}, [], np.zeros(len(errors)), bounds)
    factors = fit_spread(
        columns, errors + jitter(len(errors), response_step(sample)), special.chdtri(1, _LEVEL)
    )
    if factors:
        causes = dict.fromkeys(labels[factor.column] for factor in factors)
        findings["spread"] = f"a spread that changes with {' and '.join(causes)}"
    if curve := fit_curve(sample, everyone, coefs):
        findings["curvature"] = f"curvature in {names[0] if len(names) == 1 else labels[curve[0]]}"
    errors = np.sort(errors / spread_at(factors, columns))
    if "few values" not in findings and len(errors) >= _ROWS_FOR_SHAPE:
        findings |= _shape(errors)
    return NoiseModel(findings, factors, unit * errors, bounds)


def _ties(y: Floats) -> tuple[dict[str, str], tuple[float, float]]:
    """What the response's repeated values show, and the bounds that they suggest."""
    distinct = len(np.unique(y))
    bounds = (0.0 if y.min() == 0 and is_mass(y == 0) else -np.inf, np.inf)
    if distinct <= min(_FEW_VALUES, len(y) / 3):
        ends = [end if is_mass(y == end) else side * np.inf for side, end in [(-1, y.min()), (1, y.max())]]
        return {"few values": f"a response with {distinct} values"}, (ends[0], ends[1])
    if is_mass(y == 0):
        return {"mass at zero": f"a mass at zero ({np.mean(y == 0):.0%} of the rows)"}, bounds
    return {}, bounds


def _shape(errors: Floats) -> dict[str, str]:
    """By the tests of D'Agostino (1970), and of Anscombe and Glynn (1983).

    Heavy tails alone give a large third moment by chance, so then the mean must also differ from the median.
    """
    errors = errors / errors.std()
    heavy, skew = stats.kurtosistest(errors, alternative="greater").pvalue < _LEVEL, stats.skewtest(errors)
    lopsided = stats.binomtest(int(np.sum(errors > errors.mean())), len(errors)).pvalue < 5 * _LEVEL
    if skew.pvalue < _LEVEL and (lopsided or not heavy):
        return {"skew": f"skew to the {'right' if skew.statistic > 0 else 'left'}"}
    return {"heavy tails": "heavy tails"} if heavy else {}
