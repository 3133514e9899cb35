"""Saving fitted models, in a versioned format that runs no code when it is opened.

`codec` turns values into JSON and back, with each object as a `Record`: a stable name and its fields. `objects`
turns objects into records and back. Between the two, `format1` converts the records of earlier files.
"""

from robust_svar.storage.archive import FORMAT_VERSION, load, save
from robust_svar.storage.unsaved import Unsaved

__all__ = ["FORMAT_VERSION", "Unsaved", "load", "save"]
