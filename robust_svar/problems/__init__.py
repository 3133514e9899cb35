"""Losses, penalties, and the `Problem` that joins them."""

from robust_svar.problems.losses.base import Loss
from robust_svar.problems.losses.dual_form import DualForm
from robust_svar.problems.losses.huber import Huber, RowHuber
from robust_svar.problems.losses.standard import Absolute, Norm, Quantile, Squared
from robust_svar.problems.memory import remembered, remembering
from robust_svar.problems.penalties.base import Penalty, Sparsity
from robust_svar.problems.penalties.concave import MCP, SCAD
from robust_svar.problems.penalties.entrywise import L1, ElasticNet, Ridge
from robust_svar.problems.penalties.groups import GroupLasso
from robust_svar.problems.penalties.lags import (
    ExogenousGroup,
    HLag,
    LagGroup,
    LagWeighted,
    OwnOther,
    SeriesGroup,
)
from robust_svar.problems.penalties.low_rank import Nuclear
from robust_svar.problems.penalties.norms import Norms
from robust_svar.problems.penalties.shrinkage import Shrinkage
from robust_svar.problems.problem import Problem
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
    "Norms",
    "Nuclear",
    "OwnOther",
    "Penalty",
    "Problem",
    "Quantile",
    "Ridge",
    "RowHuber",
    "SeriesGroup",
    "Shrinkage",
    "Sparsity",
    "Squared",
    "remembered",
    "remembering",
    "worst_case",
]
