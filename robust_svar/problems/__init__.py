"""Losses, penalties, and the `Problem` that joins them."""

from robust_svar.problems.concave import MCP, SCAD
from robust_svar.problems.huber import Huber, RowHuber
from robust_svar.problems.losses import Absolute, DualForm, Loss, Norm, Quantile, Squared
from robust_svar.problems.penalties import L1, ElasticNet, Penalty, Ridge
from robust_svar.problems.problem import Problem
from robust_svar.problems.structured import (
    ExogenousGroup,
    GroupLasso,
    HLag,
    LagGroup,
    LagWeighted,
    Nuclear,
    OwnOther,
    SeriesGroup,
)
from robust_svar.problems.worst_case import worst_case

__all__ = [
    "L1",
    "MCP",
    "SCAD",
    "Absolute",
    "DualForm",
    "ElasticNet",
    "ExogenousGroup",
    "GroupLasso",
    "HLag",
    "Huber",
    "LagGroup",
    "LagWeighted",
    "Loss",
    "Norm",
    "Nuclear",
    "OwnOther",
    "Penalty",
    "Problem",
    "Quantile",
    "Ridge",
    "RowHuber",
    "SeriesGroup",
    "Squared",
    "worst_case",
]
