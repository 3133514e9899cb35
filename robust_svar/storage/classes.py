"""Which classes a saved model may name, and what stands in for a user's own code."""

import pkgutil
from dataclasses import dataclass, is_dataclass
from functools import cache
from importlib import import_module
from typing import Any, NoReturn

from robust_svar.errors import InputError
from robust_svar.problems import Loss, Penalty

PACKAGE = "robust_svar"
SUBPACKAGES = (
    "_base",
    "cleaning",
    "drivers",
    "forecasters",
    "problems",
    "regression",
    "series",
    "solvers",
    "storage",
    "var",
)


@dataclass(frozen=True, repr=False)
class Unsaved:
    """Stands for a user's own class or function, which a saved model knows only by name."""

    missing: str

    def __repr__(self) -> str:
        return f"{self.missing} (not saved)"

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            f"{self.missing} is not part of the saved model, which holds no code. "
            "Pass it again with set_params, and refit."
        )

    expression = __call__


class UnsavedLoss(Unsaved, Loss):
    """Stands for a user's own loss."""


class UnsavedPenalty(Unsaved, Penalty):
    """Stands for a user's own penalty."""


def stand_in(value: object) -> Unsaved:
    """What is saved in place of an object whose code is not in this package."""
    kind = (
        UnsavedLoss if isinstance(value, Loss) else UnsavedPenalty if isinstance(value, Penalty) else Unsaved
    )
    return kind(getattr(value, "__name__", type(value).__name__))


def is_estimator(kind: type) -> bool:
    """Whether the class derives from `Estimator`, which lies in a higher layer."""
    return any(base.__module__ == f"{PACKAGE}.estimator" for base in kind.__mro__)


def stored_name(kind: type) -> str | None:
    """A name such as `var.SparseVAR`, which survives moves between modules. None for a foreign class."""
    package, _, path = kind.__module__.partition(".")
    subpackage = path.partition(".")[0]
    known = (
        package == PACKAGE and subpackage in SUBPACKAGES and _classes(subpackage).get(kind.__name__) is kind
    )
    return f"{subpackage}.{kind.__name__}" if known else None


def find_class(name: str) -> type:
    """The class with this stored name. A file can name nothing else."""
    subpackage, _, short = name.partition(".")
    if subpackage not in SUBPACKAGES or short not in _classes(subpackage):
        raise ValueError(f"it names the unknown class {name!r}")
    return _classes(subpackage)[short]


@cache
def _classes(subpackage: str) -> dict[str, type]:
    root = import_module(f"{PACKAGE}.{subpackage}")
    modules = [
        import_module(found.name) for found in pkgutil.walk_packages(root.__path__, f"{root.__name__}.")
    ]
    return {
        kind.__name__: kind
        for module in modules
        for kind in vars(module).values()
        if isinstance(kind, type) and kind.__module__ == module.__name__
        if is_dataclass(kind) or is_estimator(kind) or issubclass(kind, Loss | Penalty | tuple)
    }
