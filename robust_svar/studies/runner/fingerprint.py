"""A digest of a study's parts that is the same in every process, and changes when their behaviour would."""

import dataclasses
import hashlib
import inspect
import logging
import sys
import sysconfig
from collections.abc import Mapping
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))


def fingerprint(value: Any, within: tuple[int, ...] = ()) -> str:
    """Covers settings and data and, for a user's functions and classes, their code and what it refers to."""
    if id(value) in within:
        return "itself"
    parts = _parts(value)
    if not isinstance(parts, str):
        digests = [fingerprint(part, (*within, id(value))) for part in parts]
        parts = repr(sorted(digests) if isinstance(value, Mapping | set | frozenset) else digests)
    return hashlib.sha256(parts.encode()).hexdigest()[:16]


def _parts(value: Any) -> Any:
    """What determines an object's behaviour: a text, or a collection of simpler objects."""
    match value:
        case None | str() | bytes() | Number() | PurePath() | range():
            return repr(value.item() if isinstance(value, np.generic) else value)
        case np.ndarray() | np.generic() if value.dtype != object:
            return value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).digest()
        case list() | tuple() | set() | frozenset() | np.ndarray():
            return value
        case Mapping():
            return value.items()
        case pd.DataFrame() | pd.Series() | pd.Index():
            return pd.util.hash_pandas_object(value).to_numpy(), list(getattr(value, "columns", ()))
        case ModuleType(__name__=name) | logging.Logger(name=name):  # their state changes with use
            return name
        case type():
            return (
                value.__qualname__
                if _is_installed(value)
                else (value.__qualname__, value.__bases__, _body(value))
            )
        case FunctionType():
            enclosed = inspect.getclosurevars(value).nonlocals, value.__defaults__, value.__kwdefaults__
            if _is_installed(value):
                return value.__qualname__, enclosed
            return (
                value.__code__,
                enclosed,
                {name: value.__globals__.get(name) for name in _names(value.__code__)},
            )
        case CodeType():
            return value.co_code, value.co_names, value.co_consts
        case MethodType():
            return value.__self__, value.__func__
        case partial():
            return value.func, value.args, value.keywords
        case (
            property(fget=inner) | object(__wrapped__=inner)
        ):  # static methods, cached and compiled functions
            return [inner]
    if hasattr(value, "get_params"):
        return type(value), value.get_params(deep=False)
    if dataclasses.is_dataclass(value):
        return type(value), [getattr(value, field.name) for field in dataclasses.fields(value)]
    return type(value), getattr(value, "__dict__", None) or ("" if " at 0x" in repr(value) else repr(value))


def _body(kind: type) -> dict[str, Any]:
    special = ("__init__", "__post_init__", "__call__")
    return {name: item for name, item in vars(kind).items() if name in special or not name.startswith("__")}


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _is_installed(value: type | FunctionType) -> bool:
    """Whether this is library code, which its name identifies well enough."""
    module = value.__module__ or ""
    if module.partition(".")[0] in {"robust_svar", *sys.stdlib_module_names}:
        return True
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module != "__main__" and file.startswith(_INSTALLED)
