"""Saving fitted models, in a versioned format that runs no code when it is opened."""

from robust_svar.storage.archive import FORMAT_VERSION, load, save
from robust_svar.storage.classes import Unsaved

__all__ = ["FORMAT_VERSION", "Unsaved", "load", "save"]
