"""The published high-breakdown estimators, and the choice among them and the default."""

from robust_svar.regression.methods.dispatch import METHODS, STARTS, Methods

__all__ = ["METHODS", "STARTS", "Methods"]
