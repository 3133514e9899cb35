"""The one way in which this package compiles a function with numba."""

import gc
import sys
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import infer_global

from robust_svar.compiled.linking import KernelCompiler, Part, callee_type
from robust_svar.progress import is_silenced

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise, but infinities and NaN keep their meaning.
OPTIONS: dict[str, Any] = {
    "nopython": True,
    "_nrt": True,
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}

_parts: dict[Any, Part] = {}


def _part(function: Any, **options: Any) -> Part:
    """The form in which kernels link the function in. The options of the first request hold."""
    function = getattr(function, "py_func", function)
    if function not in _parts:
        _parts[function] = Part(function, OPTIONS | options)
    return _parts[function]


class _Kernel(CPUDispatcher):
    @cached_property
    def _numba_type_(self) -> Any:
        """Another kernel links this one in as a part."""
        return callee_type(self.py_func, lambda _: _part(self))

    def compile(self, signature: Any) -> Any:
        # Compiling makes millions of objects that stay alive, which the garbage collector would scan in vain.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if not gc.get_freeze_count():  # or this would thaw what the program has frozen
                gc.freeze()  # with the next line, moves them unscanned to the oldest generation
                gc.unfreeze()
            if was_collecting:
                gc.enable()

    # CPython maps and unmaps 16 kB of frames whenever a call crosses the end of a block, which numba's deep
    # calls do 100,000 times. One large frame makes it take a block with room for them all.
    compile.__code__ = compile.__code__.replace(co_stacksize=70_000)


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk: beside the source or, if that is read-only, per user."""
    if numba.config.DISABLE_JIT:
        return function
    compiled = _Kernel(function, targetoptions=OPTIONS, pipeline_class=KernelCompiler)
    compiled.enable_caching()
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """A plain function that kernels can call too: it is compiled as a part of them."""
    infer_global(function, callee_type(function, lambda _: _part(function)))
    return function


def leaf(function: Function) -> Function:
    """An `inner` function that skips reference counting, so it compiles and runs faster.

    It must not create an array, return one, or call a function that returns one.
    """
    _part(function, _nrt=False)
    return inner(function)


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

    infer_global(call, callee_type(call, lambda types: _part(implementations[types[0].instance_class])))
    return call


class _FirstCompilation(event.Listener):
    """Explains the pause on a first run. Loading from the cache raises no event."""

    announced = False

    def on_start(self, started: Any) -> None:
        ours = str(started.data["dispatcher"].py_func.__module__).startswith("robust_svar")
        if ours and not self.announced and not is_silenced():
            self.announced = True
            print("Compiling numerical kernels; later runs load them from a cache.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
