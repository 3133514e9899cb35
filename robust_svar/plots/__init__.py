"""Plots of fitted models and results. Each returns its matplotlib Figure or Axes."""

from robust_svar.plots.forecasters import plot_horizon, plot_weights
from robust_svar.plots.regression import plot_confidence_ellipse, plot_outlier_map
from robust_svar.plots.studies import plot_backtest, plot_study, plot_study_boxes

__all__ = [
    "plot_backtest",
    "plot_confidence_ellipse",
    "plot_horizon",
    "plot_outlier_map",
    "plot_study",
    "plot_study_boxes",
    "plot_weights",
]
