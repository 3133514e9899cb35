"""Learns from the series how far to shrink each kind of coefficient: the prior behind the default VAR."""

from robust_svar.shrinkage.prior import LearnedPrior, default_lags, fastest_growth, learn_prior
from robust_svar.shrinkage.regression import Regression

__all__ = ["LearnedPrior", "Regression", "default_lags", "fastest_growth", "learn_prior"]
