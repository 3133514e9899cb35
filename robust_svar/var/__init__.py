"""Sparse vector autoregressions."""

from robust_svar.var.model import SparseVAR
from robust_svar.var.presets import AL, HAL, LAL, OLSVAR, LassoVAR, PaperVAR
from robust_svar.var.restrictions import NonNegative, NonPositive, Stable, Zero

__all__ = [
    "AL",
    "HAL",
    "LAL",
    "OLSVAR",
    "LassoVAR",
    "NonNegative",
    "NonPositive",
    "PaperVAR",
    "SparseVAR",
    "Stable",
    "Zero",
]
