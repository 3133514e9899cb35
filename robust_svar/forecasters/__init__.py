"""Long-horizon forecasters: each maps a channel's last values to its next ones, by a convex fit."""

from robust_svar.forecasters.base import Forecaster
from robust_svar.forecasters.blend import LinearBlend
from robust_svar.forecasters.film import Expert, FiLM, FiLMNetwork, FrequencyLayer, LegendreProjection, RevIN
from robust_svar.forecasters.linear import DLinear, Linear, NLinear, RLinear
from robust_svar.forecasters.repeat import Repeat

MODELS: dict[str, type[Forecaster]] = {
    "blend": LinearBlend,
    "repeat": Repeat,
    "linear": Linear,
    "dlinear": DLinear,
    "nlinear": NLinear,
    "rlinear": RLinear,
    "film": FiLM,
}

__all__ = [
    "MODELS",
    "DLinear",
    "Expert",
    "FiLM",
    "FiLMNetwork",
    "Forecaster",
    "FrequencyLayer",
    "LegendreProjection",
    "Linear",
    "LinearBlend",
    "NLinear",
    "RLinear",
    "Repeat",
    "RevIN",
]
