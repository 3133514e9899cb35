"""Holds BLAS to one thread, and lends the threads that it had to independent work.

NumPy and SciPy each bring a pool of threads. The solvers alternate small products between the two, whose idle
threads then spin against each other: a fit took 14 times as long on two threads as on one. The number of
threads also changes the order of sums, and so the last digits.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_taken: ContextVar[int] = ContextVar("taken", default=0)  # the threads that BLAS had before it was held


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy's BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """A `with` block or a decorator. Inside another, it costs next to nothing."""
    if _taken.get():
        yield
        return
    pools = _thread_pools().select(user_api="blas").lib_controllers
    token = _taken.set(max((pool.num_threads or 1 for pool in pools), default=1))
    try:
        with _thread_pools().limit(limits=1):
            yield
    finally:
        _taken.reset(token)


def map_on_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on as many threads as `one_thread` took from BLAS.

    So whatever limits BLAS, such as OMP_NUM_THREADS or a joblib worker, limits this too.
    """
    threads = min(_taken.get(), len(items))
    if threads <= 1:
        return [function(item) for item in items]
    context = copy_context()
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))
