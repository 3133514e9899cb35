"""Data that ships with the package."""

from robust_svar.datasets.macro import load_macro
from robust_svar.datasets.stackloss import load_stackloss

__all__ = ["load_macro", "load_stackloss"]
