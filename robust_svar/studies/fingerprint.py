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


def fingerprint(value: Any) -> str:
    """Covers settings and data and, for a user's functions and classes, their code and what it refers to."""
    return _digest(repr(_describe(value, ())).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _describe(value: Any, within: tuple[int, ...]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | bytes | Number | PurePath | range):
        return repr(value)
    if id(value) in within:
        return "itself"
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, str(value.dtype), _digest(value.tobytes())
    if isinstance(value, list | tuple):
        return [_describe(item, (*within, id(value))) for item in value]
    if isinstance(value, Mapping | set | frozenset):
        items = value.items() if isinstance(value, Mapping) else value
        return sorted(repr(_describe(item, (*within, id(value)))) for item in items)
    return _describe(_parts(value), (*within, id(value)))


def _parts(value: Any) -> Any:
    """What determines an object's behaviour, as simpler objects."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        return pd.util.hash_pandas_object(value).to_numpy(), list(getattr(value, "columns", ()))
    if isinstance(value, ModuleType | logging.Logger):  # their state changes with use
        return value.name if isinstance(value, logging.Logger) else value.__name__
    if isinstance(value, type | FunctionType | CodeType | MethodType | partial):
        return _code_parts(value)
    if hasattr(value, "get_params"):
        return type(value), value.get_params(deep=False)
    if dataclasses.is_dataclass(value):
        return type(value), {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, property):
        return value.fget
    if hasattr(value, "__wrapped__"):  # static methods, cached and compiled functions
        return value.__wrapped__
    state = getattr(value, "__dict__", None) or ("" if " at 0x" in repr(value) else repr(value))
    return type(value), state


def _code_parts(value: type | FunctionType | CodeType | MethodType | partial[Any]) -> Any:
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType):
        return value.__self__, value.__func__
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_consts
    if isinstance(value, type):
        if _is_installed(value):
            return value.__qualname__
        special = ("__init__", "__post_init__", "__call__")
        body = {name: item for name, item in vars(value).items() if name in special or name[:2] != "__"}
        return value.__qualname__, value.__bases__, body
    enclosed = inspect.getclosurevars(value).nonlocals, value.__defaults__, value.__kwdefaults__
    if _is_installed(value):
        return value.__qualname__, enclosed
    used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
    return value.__code__, enclosed, used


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
