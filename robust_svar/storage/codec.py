"""Fitted state as JSON. Anything but a plain value is a list whose first item says what it is."""

from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

import numpy as np

from robust_svar.storage import labelled
from robust_svar.storage.classes import find_class, is_estimator, stand_in, stored_name

COLLECTIONS: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
SPANS: dict[str, Any] = {"range": range, "slice": slice}


class Encoder:
    """Encodes values, and collects their arrays' bytes and the names of what could not be stored."""

    def __init__(self) -> None:
        self.arrays: dict[bytes, int] = {}  # equal arrays are stored once
        self.left_out: set[str] = set()

    def encode(self, value: Any) -> Any:
        """A value that `json.dumps` accepts."""
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if isinstance(value, np.generic):
            return ["scalar", self._array(np.asarray(value))]
        if isinstance(value, np.ndarray):
            return self._array(value)
        if kind in COLLECTIONS.values():
            return [kind.__name__, *map(self.encode, value)]
        if kind in SPANS.values():
            return [kind.__name__, *map(self.encode, (value.start, value.stop, value.step))]
        if isinstance(value, dict):
            return ["dict", *map(self.encode, value.items())]
        if parts := labelled.take_apart(value):
            return ["pandas", *map(self.encode, parts)]
        return self._object(value)

    def _array(self, array: Any) -> list[Any]:
        if array.dtype.kind == "O":
            return ["objects", array.shape, *map(self.encode, array.flat)]
        # The memory order is kept, since it decides the order of sums and so the last bits of a forecast.
        order = "F" if array.flags.f_contiguous else "C"
        number = self.arrays.setdefault(array.tobytes(order), len(self.arrays))
        return ["array", number, array.dtype.str, array.shape, order]

    def _object(self, value: Any) -> Any:
        kind = type(value)
        # A user's subclass of an estimator is saved as the estimator that it extends.
        name = next(filter(None, map(stored_name, kind.__mro__ if is_estimator(kind) else [kind])), None)
        if name is None or find_class(name) is not kind:
            self.left_out.add(stand_in(value).missing)
        if name is None:
            return self._object(stand_in(value))
        if isinstance(value, tuple):
            return ["record", name, *map(self.encode, value)]
        names = [field.name for field in fields(value)] if is_dataclass(value) else vars(value)
        return ["object", name, {field: self.encode(getattr(value, field)) for field in names}]


class Decoder:
    """The inverse of `Encoder`."""

    def __init__(self, read_bytes: Callable[[int], bytes]) -> None:
        self.read_bytes = read_bytes

    def decode(self, stored: Any) -> Any:
        """The value that was encoded."""
        if not isinstance(stored, list):
            return stored
        match stored:
            case ["array", int(number), str(dtype), shape, order]:
                return np.frombuffer(self.read_bytes(number), dtype).reshape(shape, order=order).copy(order)
            case ["scalar", array]:
                return self.decode(array)[()]
            case ["objects", shape, *items]:
                return np.fromiter(map(self.decode, items), object, len(items)).reshape(shape)
            case [str(kind), *items] if kind in COLLECTIONS:
                return COLLECTIONS[kind](map(self.decode, items))
            case [str(kind), *items] if kind in SPANS:
                return SPANS[kind](*map(self.decode, items))
            case ["dict", *items]:
                return dict(map(self.decode, items))
            case ["pandas", *parts]:
                return labelled.put_together(*map(self.decode, parts))
            case ["record", str(name), *items] if issubclass(find_class(name), tuple):
                return find_class(name)(*map(self.decode, items))
            case ["object", str(name), dict(state)]:
                return self._object(find_class(name), state)
        raise ValueError(f"it holds the unknown entry {str(stored)[:40]}")

    def _object(self, kind: type, state: dict[str, Any]) -> Any:
        if is_dataclass(kind):
            needed = {field.name for field in fields(kind) if field.default is MISSING}
            if not needed <= set(state) <= {field.name for field in fields(kind)}:
                raise ValueError(f"its {kind.__name__} has the wrong fields")
        instance: Any = object.__new__(kind)
        for name, value in state.items():
            if name.startswith("__") or callable(getattr(kind, name, None)):
                raise ValueError(f"it would replace {kind.__name__}.{name}")
            object.__setattr__(instance, name, self.decode(value))
        return instance
