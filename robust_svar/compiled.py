"""The one way in which this package compiles a function with numba."""

import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload, register_jitable

from robust_svar.progress import is_shown

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise, but infinities and NaN keep their meaning.
OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk: beside the source or, if that is read-only, per user."""
    return cast(Function, numba.njit(cache=True, **OPTIONS)(function))


def inner(function: Function) -> Function:
    """A plain function that kernels can call too: it is compiled as a part of them."""
    return cast(Function, register_jitable(**OPTIONS)(function))


def leaf(function: Function) -> Function:
    """An `inner` function that creates no array. It skips reference counting, so it compiles and runs faster."""
    return cast(Function, register_jitable(**OPTIONS, _nrt=False)(function))


def folder_kernel(function: Function) -> Function:
    """A `kernel` that calls code in other files of its folder, whose edits numba's cache would not notice."""
    sources = sorted(Path(function.__code__.co_filename).parent.glob("*.py"))
    function.__qualname__ += f"_{zlib.crc32(b''.join(map(Path.read_bytes, sources))):x}"
    return kernel(function)


def by_type(implementations: dict[type, Any]) -> Callable[..., Any]:
    """A function that calls the implementation for its first argument's NamedTuple class.

    It works in Python and in kernels. Unlike passing a function to a kernel, it keeps the disk cache.
    """

    def call(first: Any, *rest: Any) -> Any:
        return implementations[type(first)](first, *rest)

    @overload(call, strict=False, jit_options=OPTIONS)
    def _compiled(first: Any, *rest: Any) -> Any:
        chosen = implementations[first.instance_class]
        return getattr(chosen, "py_func", chosen)

    return call


class _FirstCompilation(event.Listener):
    """Explains the pause on a first run. Loading from the cache raises no event."""

    announced = False

    def on_start(self, started: Any) -> None:
        ours = str(started.data["dispatcher"].py_func.__module__).startswith("robust_svar")
        if ours and not self.announced and is_shown():
            self.announced = True
            print("Compiling numerical kernels; later runs load them from a cache.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
