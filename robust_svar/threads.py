"""Holds BLAS to one thread.

NumPy and SciPy each bring a pool of threads. The solvers alternate small products between the two, whose idle
threads then spin against each other: a fit took 14 times as long on two threads as on one. The number of
threads also changes the order of sums, and so the last digits.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_is_held: ContextVar[bool] = ContextVar("is_held", default=False)


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy's BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """A `with` block or a decorator. Inside another, it costs next to nothing."""
    if _is_held.get():
        yield
        return
    token = _is_held.set(True)
    try:
        with _thread_pools().limit(limits=1):
            yield
    finally:
        _is_held.reset(token)
