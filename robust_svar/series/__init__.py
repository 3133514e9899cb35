"""Time series as the estimators see them: checked, in time order, and on a regular grid."""

from robust_svar.series.exog import align_exog, future_exog
from robust_svar.series.forecasting import ForecastInterval, ForecastModel, ForecastsFromHistory
from robust_svar.series.grid import future_index
from robust_svar.series.panel import Panel, as_panel, positions, row_windows
from robust_svar.series.seasonal import harmonics, weekday_dummies
from robust_svar.series.spacing import show_time
from robust_svar.series.tables import to_pandas

__all__ = [
    "ForecastInterval",
    "ForecastModel",
    "ForecastsFromHistory",
    "Panel",
    "align_exog",
    "as_panel",
    "future_exog",
    "future_index",
    "harmonics",
    "positions",
    "row_windows",
    "show_time",
    "to_pandas",
    "weekday_dummies",
]
