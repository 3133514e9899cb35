"""Linear regression under outliers: high-breakdown fits with inference, and the plain convex estimator."""

from robust_svar.regression.convex import ConvexRegression
from robust_svar.regression.inference.prediction import PredictionInterval
from robust_svar.regression.inference.uncertainty import FTest, JointRegion
from robust_svar.regression.noise.model import NoiseModel
from robust_svar.regression.robust import RobustRegression
from robust_svar.regression.summary import RegressionSummary

Summary = RegressionSummary  # the name under which it was released

__all__ = [
    "ConvexRegression",
    "FTest",
    "JointRegion",
    "NoiseModel",
    "PredictionInterval",
    "RegressionSummary",
    "RobustRegression",
    "Summary",
]
