"""Named numbers that one call of a kernel leaves the next."""

from functools import cache
from typing import Any

import numpy as np


def new_state(**values: float) -> Any:
    """A NumPy record, whose fields both Python and kernels can read and set as attributes."""
    return np.array([tuple(values.values())], _record_type(*values))[0]


@cache
def _record_type(*names: str) -> Any:
    return np.dtype((np.record, [(name, float) for name in names]))
