"""Progress of long work, on standard error. Quick work stays silent."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 2.0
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
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def is_shown() -> bool:
    """Whether progress is on here."""
    shown = _shown.get()
    return _redraws() if shown is None else shown


def is_silenced() -> bool:
    """Whether progress has been turned off, and is not just off by default."""
    return _shown.get() is False


class _Line:
    """The one status line, which lists every loop that is running, outermost first."""

    def __init__(self) -> None:
        self.loops: dict[object, str] = {}
        self.due = 0.0
        self.width = 0

    def update(self, loop: object, text: str) -> None:
        now = time.monotonic()
        if not self.loops:
            self.due = now + _QUIET_SECONDS
        self.loops[loop] = text
        if now >= self.due:
            line = " | ".join(self.loops.values())
            if _redraws():
                print(f"\r{line:<{self.width}}", end="", file=sys.stderr, flush=True)
                self.due, self.width = now + 0.2, len(line)
            else:  # a log file gets few lines
                print(line, file=sys.stderr, flush=True)
                self.due = now + 5.0

    def remove(self, loop: object) -> None:
        self.loops.pop(loop, None)
        if not self.loops and self.width:
            print("\r" + " " * self.width + "\r", end="", file=sys.stderr, flush=True)
            self.width = 0


_line = _Line()


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and show how many are done once the work has taken two seconds."""
    if not is_shown():
        yield from items
        return
    if total is None and isinstance(items, Sized):
        total = len(items)
    loop = object()
    try:
        _line.update(loop, description)
        for done, item in enumerate(items, start=1):
            _line.update(loop, f"{description} {done}" + (f"/{total}" if total else ""))
            yield item
    finally:
        _line.remove(loop)
