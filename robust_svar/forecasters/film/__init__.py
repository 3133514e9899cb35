"""FiLM, the frequency improved Legendre memory model (Zhou et al., 2022): its layers, and its convex fit."""

from robust_svar.forecasters.film.layers import Expert, FiLMNetwork, FrequencyLayer, LegendreProjection, RevIN
from robust_svar.forecasters.film.model import FiLM

__all__ = ["Expert", "FiLM", "FiLMNetwork", "FrequencyLayer", "LegendreProjection", "RevIN"]
