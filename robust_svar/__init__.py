"""Convex estimators for multivariate time series with outliers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robust_svar.cleaning import Cleaning as Cleaning
    from robust_svar.files import read_table as read_table
    from robust_svar.fleet import Fleet as Fleet
    from robust_svar.forecasters import DLinear as DLinear
    from robust_svar.forecasters import FiLM as FiLM
    from robust_svar.forecasters import Linear as Linear
    from robust_svar.forecasters import LinearBlend as LinearBlend
    from robust_svar.forecasters import NLinear as NLinear
    from robust_svar.forecasters import Repeat as Repeat
    from robust_svar.forecasters import RLinear as RLinear
    from robust_svar.regression import ConvexRegression as ConvexRegression
    from robust_svar.regression import RobustRegression as RobustRegression
    from robust_svar.storage import load as load
    from robust_svar.var import AL as AL
    from robust_svar.var import HAL as HAL
    from robust_svar.var import LAL as LAL
    from robust_svar.var import OLSVAR as OLSVAR
    from robust_svar.var import LassoVAR as LassoVAR
    from robust_svar.var import NonNegative as NonNegative
    from robust_svar.var import NonPositive as NonPositive
    from robust_svar.var import PaperVAR as PaperVAR
    from robust_svar.var import SparseVAR as SparseVAR
    from robust_svar.var import Stable as Stable
    from robust_svar.var import Zero as Zero

__version__ = "0.2.0"

# Names are imported on first use, so that `import robust_svar` and `--help` load no numerical library.
_HOMES = {
    "AL": "var",
    "HAL": "var",
    "LAL": "var",
    "LassoVAR": "var",
    "NonNegative": "var",
    "NonPositive": "var",
    "OLSVAR": "var",
    "PaperVAR": "var",
    "SparseVAR": "var",
    "Stable": "var",
    "Zero": "var",
    "Cleaning": "cleaning",
    "ConvexRegression": "regression",
    "Fleet": "fleet",
    "InputError": "errors",
    "Note": "errors",
    "RobustRegression": "regression",
    "SolverError": "errors",
    "load": "storage",
    "read_table": "files",
    "DLinear": "forecasters",
    "FiLM": "forecasters",
    "Linear": "forecasters",
    "LinearBlend": "forecasters",
    "NLinear": "forecasters",
    "Repeat": "forecasters",
    "RLinear": "forecasters",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
