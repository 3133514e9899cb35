"""Tells recording errors from real events, fills gaps, and protects a fit from both."""

from robust_svar.cleaning.cleaner import clean_panel
from robust_svar.cleaning.fit_input import Cleaned
from robust_svar.cleaning.results import Repair
from robust_svar.cleaning.rules import Cleaning, as_rules

__all__ = ["Cleaned", "Cleaning", "Repair", "as_rules", "clean_panel"]
