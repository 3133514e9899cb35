"""The calls that every forecasting model answers, whether or not it is a VAR."""

from typing import Any, NamedTuple, Protocol, runtime_checkable


class ForecastInterval(NamedTuple):
    """Each field is (steps, k), and dated if the series was."""

    mean: Any
    lower: Any
    upper: Any


@runtime_checkable
class ForecastsFromHistory(Protocol):
    """The least that a backtest or a study needs of a user's own fitted model."""

    def forecast_from(self, history: Any, steps: int) -> Any:
        """(steps, k): the rows after `history`. A model with exogenous variables is also passed `exog`."""


@runtime_checkable
class ForecastModel(ForecastsFromHistory, Protocol):
    """What each of this package's time-series models offers. Results are dated if the series was."""

    def forecast(self, steps: int, exog: Any = None) -> Any:
        """(steps, k): the rows after the fitted data. `exog` holds the exogenous values for those rows."""

    def forecast_from(self, history: Any, steps: int, exog: Any = None) -> Any:
        """(steps, k): the rows after `history`, without refitting. `exog` covers the history and the steps."""

    def forecast_interval(
        self, steps: int, alpha: float = 0.05, exog: Any = None, history: Any = None
    ) -> ForecastInterval:
        """The forecast, from `history` if it is given, and bounds that hold with probability 1 - alpha."""
