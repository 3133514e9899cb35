"""Independent tasks on this process, on joblib workers or on a Dask cluster, with the same results."""

import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from numbers import Integral
from typing import Any, TypeVar

from robust_svar._base.threads import one_thread
from robust_svar.errors import InputError, Note, note, require
from robust_svar.progress import show_progress, track

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
# Dask spends milliseconds on each task, so quick ones travel in batches that grow to about this long.
_BATCH_SECONDS, _QUEUED_A_THREAD = 0.3, 4
# CVXPY is not thread-safe, so the threads of one Dask worker take turns.
_one_task_a_process = threading.RLock()


def map_tasks(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    n_jobs: int = 1,
    client: Any = None,
    description: str = "Tasks",
) -> list[Result]:
    """Return `[function(item) for item in items]`, with each call on one BLAS thread.

    `n_jobs` is the number of joblib processes, or -1 for one a core. `client` is a Dask `Client` or a
    scheduler's address, and replaces `n_jobs`. Closures and lambdas are fine. Put seeds in the items, so
    that results do not depend on which worker runs them. The first exception stops the work.
    """
    done = dict(finished_tasks(function, items, n_jobs=n_jobs, client=client, description=description))
    return [done[position] for position in range(len(done))]


def finished_tasks(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    n_jobs: int = 1,
    client: Any = None,
    description: str = "Tasks",
) -> Iterator[tuple[int, Result]]:
    """As `map_tasks`, but yield each `(position, result)` as soon as it is ready."""
    check_workers(n_jobs, client)
    tasks = list(items)
    if not tasks or (client is None and n_jobs == 1):
        results = ((position, _on_one_thread(function, item)) for position, item in enumerate(tasks))
    else:
        remote = _on_joblib(function, tasks, n_jobs) if client is None else _on_dask(function, tasks, client)
        results = (_pass_on_notes(*answer) for answer in remote)
    return track(results, description, len(tasks))


def check_workers(n_jobs: object, client: object) -> None:
    """Check the two options that say where work runs."""
    whole = isinstance(n_jobs, Integral) and not isinstance(n_jobs, bool)
    require(
        whole and (n_jobs == -1 or n_jobs >= 1),  # type: ignore[operator]
        f"n_jobs must be a number of processes, or -1 for one a core, not {n_jobs!r}.",
    )
    require(
        client is None or isinstance(client, str) or hasattr(client, "submit"),
        f"client must be a Dask Client or a scheduler's address, not {client!r}.",
    )


def _on_one_thread(function: Callable[[Item], Result], item: Item) -> Result:
    # Also in the caller's own process: the number of threads changes the order of sums.
    with one_thread():
        return function(item)


def _on_worker(function: Callable[[Any], Any], position: int, item: Any) -> tuple[int, Any, list[str]]:
    with _one_task_a_process, show_progress(False), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Note)
        result = _on_one_thread(function, item)
    for other in (warning for warning in caught if warning.category is not Note):
        warnings.showwarning(other.message, other.category, other.filename, other.lineno)
    return position, result, [str(warning.message) for warning in caught if warning.category is Note]


def _pass_on_notes(position: int, result: Result, notes: list[str]) -> tuple[int, Result]:
    for message in notes:
        note(message)
    return position, result


def _on_joblib(function: Callable[[Any], Any], tasks: Sequence[Any], n_jobs: int) -> Iterator[Any]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config(backend="loky", inner_max_num_threads=1):
        # No memory maps: they are read-only, and numba would compile every kernel again for them.
        pool = Parallel(n_jobs=n_jobs, return_as="generator_unordered", max_nbytes=None)
        answers = pool(delayed(_on_worker)(function, position, item) for position, item in enumerate(tasks))
    yield from answers


def _on_dask(function: Callable[[Any], Any], tasks: Sequence[Any], client: Any) -> Iterator[Any]:
    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise InputError('A cluster needs Dask: pip install "robust-svar[dask]".') from None

    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_connect(client))
        # A task, not scattered data, so that the scheduler can rebuild it when a worker dies.
        shared = client.submit(cloudpickle.loads, cloudpickle.dumps(function), pure=False)
        waiting, running, size = deque(enumerate(tasks)), distributed.as_completed(loop=client.loop), 1
        stack.callback(lambda: client.cancel(list(running.futures)))
        while waiting or not running.is_empty():
            room = _QUEUED_A_THREAD * max(sum(client.nthreads().values()), 1) - running.count()
            while waiting and room > 0:
                # Items travel as bytes, or Dask would look inside tuples and lists for tasks of its own.
                packed = cloudpickle.dumps([waiting.popleft() for _ in range(min(size, len(waiting)))])
                running.add(client.submit(_on_dask_worker, packed, shared, pure=False))
                room -= 1
            answers, seconds = next(running).result()
            size = max(min(int(len(answers) * _BATCH_SECONDS / (seconds + 1e-6)), 2 * len(answers)), 1)
            yield from answers


def _on_dask_worker(packed: bytes, function: Callable[[Any], Any]) -> tuple[list[Any], float]:
    """A batch's answers, and the seconds that it took."""
    import cloudpickle

    start = time.perf_counter()
    return [_on_worker(function, *task) for task in cloudpickle.loads(packed)], time.perf_counter() - start


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Check the address, as in tcp://host:8786."
        ) from None
