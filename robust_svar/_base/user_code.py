"""Classes and functions that a command or a study names in a user's own Python file."""

import inspect
import runpy
from pathlib import Path
from typing import Any

from robust_svar.errors import InputError, require


def user_objects(file: Path) -> dict[str, Any]:
    """Run the file, and return what it defines."""
    require(file.is_file(), f"There is no file {file}.")
    try:
        return runpy.run_path(str(file))
    except Exception as error:
        raise InputError(f"{file} could not be run ({type(error).__name__}: {error}).") from error


def call_with(found: Any, name: str, /, *arguments: Any, **options: Any) -> Any:
    """Call a class or a function, and say so if the options do not suit it."""
    require(callable(found), f"{name} is not a class or a function.")
    signature = inspect.signature(found)
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        raise InputError(f"{name}: {error}. Its options are {', '.join(signature.parameters)}.") from None
    try:
        return found(*arguments, **options)
    except TypeError as error:
        raise InputError(f"An option of {name} has the wrong type ({error}).") from error
