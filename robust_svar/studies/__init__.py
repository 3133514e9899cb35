"""Monte Carlo studies and backtests: scenarios crossed with estimators, scored on the same draws."""

from robust_svar.studies.backtesting import Backtest, backtest
from robust_svar.studies.baselines import Autoregression, Naive
from robust_svar.studies.comparison import Comparison, compare
from robust_svar.studies.outside import EachSeries, Lagged
from robust_svar.studies.papers.catalogue import named_studies
from robust_svar.studies.results import Results
from robust_svar.studies.runner.store import read_store
from robust_svar.studies.runner.study import Study
from robust_svar.studies.runner.study_file import read_study
from robust_svar.studies.scenarios.base import Scenario, cross
from robust_svar.studies.scenarios.damage import (
    CellOutliers,
    Damage,
    Garch,
    HeavyTails,
    MissingCells,
    RowOutliers,
    RunOutliers,
    Shocks,
)
from robust_svar.studies.scenarios.draws import VARDraw
from robust_svar.studies.scenarios.observed import BacktestScenario
from robust_svar.studies.scenarios.processes import VARProcess, paper_process, sparse_process
from robust_svar.studies.scenarios.regression import RegressionScenario
from robust_svar.studies.scenarios.simulated import VARScenario
from robust_svar.studies.tables import Table

__all__ = [
    "Autoregression",
    "Backtest",
    "BacktestScenario",
    "CellOutliers",
    "Comparison",
    "Damage",
    "EachSeries",
    "Garch",
    "HeavyTails",
    "Lagged",
    "MissingCells",
    "Naive",
    "RegressionScenario",
    "Results",
    "RowOutliers",
    "RunOutliers",
    "Scenario",
    "Shocks",
    "Study",
    "Table",
    "VARDraw",
    "VARProcess",
    "VARScenario",
    "backtest",
    "compare",
    "cross",
    "named_studies",
    "paper_process",
    "read_store",
    "read_study",
    "sparse_process",
]
