"""What a kernel is compiled from, as text that changes whenever its machine code would."""

import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(value: object) -> str:
    """A function's code, with all the functions and constants that it refers to, in any file."""
    return "\n".join(_ingredients(value, set()))


def describe_types(types: Any) -> list[Any]:
    """numba's types of a call's arguments. Their own text leaves out a NamedTuple's module and field names."""
    return [
        (
            str(each),
            fingerprint(getattr(each, "instance_class", None)),
            describe_types(getattr(each, "types", ())),
        )
        for each in types
    ]


def _ingredients(value: Any, seen: set[object]) -> Iterator[str]:
    if isinstance(value, FunctionType):
        function = inspect.unwrap(value)
        yield f"{function.__module__}.{function.__qualname__}"
        if function not in seen:
            seen.add(function)
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            yield from _ingredients(
                [function.__code__, function.__defaults__, cells, _globals(function)], seen
            )
    elif isinstance(value, CodeType):
        yield from _ingredients([value.co_code, value.co_names, value.co_varnames, value.co_consts], seen)
    elif isinstance(value, type):
        yield f"{value.__module__}.{value.__qualname__}"
        yield repr(getattr(value, "__members__", None) or getattr(value, "_field_defaults", None))
        yield repr(getattr(value, "_fields", None))
    elif isinstance(value, dict | list | tuple):
        yield f"{type(value).__name__} of {len(value)}"
        for item in value.items() if isinstance(value, dict) else value:
            yield from _ingredients(item, seen)
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.tolist()))
    else:  # a library's function has an address in its text
        yield getattr(value, "__name__", None) or repr(value)


def _globals(function: FunctionType) -> list[Any]:
    """The values that the function names: in its own module, and as `module.name` in the rest of its package."""
    names, package = sorted(_names(function.__code__)), function.__module__.partition(".")[0]
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [each for each in values if isinstance(each, ModuleType) and each.__name__.startswith(package)]
    return values + [vars(module)[name] for module in modules for name in names if name in vars(module)]


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))
