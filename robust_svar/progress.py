"""Progress of long work, on standard error. Quick work stays silent."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 2.0
_FOR_A_LOG: dict[str, Any] = {
    "mininterval": 5.0,
    "position": 0,
    "ncols": 0,
}  # seldom, and with no cursor moves
_shown: ContextVar[bool | None] = ContextVar("shown", default=None)


@contextmanager
def show_progress(shown: bool = True) -> Iterator[None]:
    """Turn progress on or off inside a `with` block. By default it shows in terminals and notebooks."""
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


def _redraws() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


def is_shown() -> bool:
    """Whether progress is on here."""
    shown = _shown.get()
    return _redraws() if shown is None else shown


def is_silenced() -> bool:
    """Whether progress has been turned off, and is not just off by default."""
    return _shown.get() is False


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and show a progress bar once the work has taken two seconds."""
    if sys.stderr is None or not is_shown():
        return iter(items)
    from tqdm import tqdm

    style = {} if _redraws() else _FOR_A_LOG
    return iter(tqdm(items, description, total, leave=False, delay=_QUIET_SECONDS, miniters=1, **style))
