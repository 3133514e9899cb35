"""Data that ships with the package."""

from robust_svar.datasets.macro import load_macro

__all__ = ["load_macro"]
