"""The studies that have names: the tables of the two papers."""

from collections.abc import Callable
from importlib import import_module

from robust_svar.studies.study import Study

# Each has a dictionary STUDIES, from a name to a function that builds the Study. The first line of its
# docstring describes it, and one that needs real data takes the folder as its argument `data`.
_MODULES = ("var_designs", "regression_designs")


def named_studies() -> dict[str, Callable[..., Study]]:
    """The function that builds each named study."""
    modules = (import_module(f"robust_svar.studies.{name}") for name in _MODULES)
    return {name: build for module in modules for name, build in module.STUDIES.items()}
