"""Losses, penalties, and the `Problem` that joins them."""

from robust_svar.problems.losses.base import Loss
from robust_svar.problems.losses.cvar import CVaR
from robust_svar.problems.losses.dual_form import DualForm
from robust_svar.problems.losses.huber import Huber, RowHuber
from robust_svar.problems.losses.nonconvex import NonConvexLoss, StudentT, Trimmed, Tukey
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
from robust_svar.problems.penalties.low_rank import Cointegration, Nuclear
from robust_svar.problems.penalties.norms import Norms
from robust_svar.problems.penalties.shrinkage import Shrinkage
from robust_svar.problems.penalties.split import LatentGroupLasso, LowRankPlusSparse, Summand, SumOfParts
from robust_svar.problems.penalties.ties import SLOPE, FusedLags, QuadraticForm
from robust_svar.problems.problem import Problem
from robust_svar.problems.worst_case import worst_case

__all__ = [
    "L1",
    "MCP",
    "SCAD",
    "SLOPE",
    "Absolute",
    "CVaR",
    "Cointegration",
    "DualForm",
    "ElasticNet",
    "ExogenousGroup",
    "FusedLags",
    "GroupLasso",
    "HLag",
    "Huber",
    "LagGroup",
    "LagWeighted",
    "LatentGroupLasso",
    "Loss",
    "LowRankPlusSparse",
    "NonConvexLoss",
    "Norm",
    "Norms",
    "Nuclear",
    "OwnOther",
    "Penalty",
    "Problem",
    "QuadraticForm",
    "Quantile",
    "Ridge",
    "RowHuber",
    "SeriesGroup",
    "Shrinkage",
    "Sparsity",
    "Squared",
    "StudentT",
    "SumOfParts",
    "Summand",
    "Trimmed",
    "Tukey",
    "remembered",
    "remembering",
    "worst_case",
]
