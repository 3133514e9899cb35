"""The one way in which this package compiles a function with numba."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from robust_svar.compiled.cache import KernelCache
from robust_svar.compiled.interrupts import interruptible

# Linking builds on numba's internals, so it is used only with the releases that it has been tested on.
LINKED_RELEASES = {(0, 66), (0, 67), (0, 68)}

if numba.version_info.short in LINKED_RELEASES:
    from robust_svar.compiled.linking import dispatcher, register, skip_reference_counts
else:
    from robust_svar.compiled.portable import dispatcher, register, skip_reference_counts

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on the first call, and cache on disk. Python and other kernels can both call the result."""
    if numba.config.DISABLE_JIT:
        return function
    compiled = dispatcher(function)
    compiled._cache = KernelCache(function)
    compiled.compile = interruptible(compiled.compile)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return compiled(*arguments, **keywords)
        except SystemError as error:
            # Ctrl-C during a kernel is raised while numba converts the result, which numba does not expect.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise cause or error from None

    vars(call)["py_func"] = function  # numba's name for the uncompiled function
    register(call, lambda _: function)
    return cast(Function, call)


def inner(function: Function) -> Function:
    """A plain function that kernels can call too: it is compiled as a part of them."""
    register(function, lambda _: function)
    return function


def leaf(function: Function) -> Function:
    """An `inner` function that skips reference counting, so it compiles and runs faster.

    It must not create an array, return one, or call a function that returns one.
    """
    skip_reference_counts(function)
    return inner(function)


def by_type(implementations: dict[type, Any]) -> Callable[..., Any]:
    """A function that calls the implementation for its first argument's NamedTuple class.

    It works in Python and in kernels. Unlike passing a function to a kernel, it keeps the disk cache.
    """

    def call(first: Any, *rest: Any) -> Any:
        return implementations[type(first)](first, *rest)

    register(call, lambda types: inspect.unwrap(implementations[types[0].instance_class]))
    return call
