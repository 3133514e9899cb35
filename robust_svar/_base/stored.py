"""The names under which the parts of a fitted model are saved, which outlast any move or renaming of the code."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

Kind = TypeVar("Kind", bound=type)


class StoredAs(NamedTuple):
    """A class's name in a file, and the attribute behind each field that the file calls otherwise."""

    name: str
    attributes: dict[str, str]


STORED: dict[type, StoredAs] = {}


def stored(name: str, **attributes: str) -> Callable[[Kind], Kind]:
    """Let a saved model hold this dataclass or named tuple, as `name`.

    A field is saved under its own name. To rename one and keep files opening, pass `name_in_files="new_name"`.
    A field that a file lacks takes its default.
    """

    def register(kind: Kind) -> Kind:
        STORED[kind] = StoredAs(name, attributes)
        return kind

    return register
