"""What commands print: results on standard output; notes, progress and errors on standard error."""

import json
import math
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from robust_svar.errors import InputError, Note, SolverError
from robust_svar.progress import show_progress

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show(text: object = "", *, aside: bool = False) -> None:
    """Print text as it is: no markup, and no control character from a user's file reaches the terminal."""
    stream = sys.stderr if aside else sys.stdout
    plain = CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def show_json(result: object) -> None:
    """Print one JSON value. Arrays become lists, NaN becomes null, and dates become strings."""
    print(json.dumps(_plain(result)))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value).removesuffix(" 00:00:00")


@contextmanager
def reporting() -> Iterator[None]:
    """Show progress, print each note once, and end a user's mistake with one line and exit status 1."""
    seen: set[str] = set()

    def show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            show(f"{'Note' if issubclass(category, Note) else 'Warning'}: {message}", aside=True)

    try:
        with warnings.catch_warnings(), show_progress():
            warnings.simplefilter("always", Note)
            warnings.showwarning = show_warning
            yield
    except BrokenPipeError:
        raise  # Typer ends quietly when a reader such as `head` has had enough
    except (InputError, SolverError, OSError, MemoryError) as error:
        show(f"Error: {_explain(error)}", aside=True)
        raise typer.Exit(1) from error


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows, series or lags."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
