"""Structural shocks: ways to split a fitted VAR's innovations into independent causes, for `model.identify`."""

from robust_svar.structural.history import HistoricalDecomposition
from robust_svar.structural.instrument import FirstStage, Instrument, InstrumentedShock
from robust_svar.structural.shocks import StructuralShocks
from robust_svar.structural.signs import SignedShocks, Signs
from robust_svar.structural.triangular import LongRun, Recursive

__all__ = [
    "FirstStage",
    "HistoricalDecomposition",
    "Instrument",
    "InstrumentedShock",
    "LongRun",
    "Recursive",
    "SignedShocks",
    "Signs",
    "StructuralShocks",
]
