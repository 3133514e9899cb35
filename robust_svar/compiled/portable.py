"""Compilation through numba's public interface alone. It takes longer than `linking`, and works on any release."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import overload

# Sums may be reordered, so that they vectorise, but infinities and NaN keep their meaning.
OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def dispatcher(function: Callable[..., Any]) -> Any:
    """The compiled function, for Python to call."""
    return numba.njit(**OPTIONS)(function)


def register(function: Callable[..., Any], choose: Callable[[Any], Callable[..., Any]]) -> None:
    """In kernels, send a call of `function` to the implementation chosen for its arguments' types."""
    overload(function, jit_options=OPTIONS, strict=False)(lambda *types, **_: choose(types))


def skip_reference_counts(function: Callable[..., Any]) -> None:
    """numba has no public switch for this, so the counts stay."""
