"""Keeps what was learnt about a user's terms for one fit, and no longer: the user may change them after it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Fact = TypeVar("Fact")

_memory: ContextVar[dict[Hashable, Any] | None] = ContextVar("memory", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """A `with` block or a decorator, inside which terms do not change. The outermost one holds the memory."""
    memory = _memory.get()
    token = _memory.set({} if memory is None else memory)
    try:
        yield
    finally:
        _memory.reset(token)


def remembered(learn: Callable[[], Fact], terms: Sequence[object], settings: Hashable = ()) -> Fact:
    """learn(), or what it gave for these very terms and equal settings earlier in the `remembering` block."""
    memory, key = _memory.get(), (learn.__code__, *map(id, terms), settings)
    if memory is None:
        return learn()
    if key not in memory:
        memory[key] = learn(), terms  # holding the terms keeps their ids from being reused
    return memory[key][0]
