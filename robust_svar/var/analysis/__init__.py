"""The analysis of a fitted VAR: intervals, impulse responses, connectedness, tests and diagnostics."""

from robust_svar.series import ForecastInterval
from robust_svar.var.analysis.connectedness import Connectedness, RollingConnectedness
from robust_svar.var.analysis.diagnostics import Whiteness
from robust_svar.var.analysis.error_correction import ErrorCorrection
from robust_svar.var.analysis.forecasting.intervals import Paths
from robust_svar.var.analysis.identities import Identity
from robust_svar.var.analysis.impulses import ImpulseResponses, VarianceDecomposition
from robust_svar.var.analysis.inference.granger import GrangerTest
from robust_svar.var.analysis.model import AnalysedVAR
from robust_svar.var.analysis.unit_roots import adf_tests

__all__ = [
    "AnalysedVAR",
    "Connectedness",
    "ErrorCorrection",
    "ForecastInterval",
    "GrangerTest",
    "Identity",
    "ImpulseResponses",
    "Paths",
    "RollingConnectedness",
    "VarianceDecomposition",
    "Whiteness",
    "adf_tests",
]
