"""The one way in which this package compiles a function with numba."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from robust_svar.progress import is_shown

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise, but infinities and NaN keep their meaning.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk: beside the source or, if that is read-only, per user."""
    return cast(Function, numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function))


class _FirstCompilation(event.Listener):
    """Explains the pause on a first run. Loading from the cache raises no event."""

    announced = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("robust_svar")
        if ours and not self.announced and is_shown():
            self.announced = True
            print("Compiling numerical kernels; later runs load them from a cache.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
