"""The studies that have names: the tables of the two papers."""

from collections.abc import Callable

from robust_svar.studies.runner.study import Study


def named_studies() -> dict[str, Callable[..., Study]]:
    """The function that builds each named study.

    The first line of its docstring describes it. One that needs real data takes the folder as `data`.
    """
    from robust_svar.studies.papers import regression, sparse_var

    return {**sparse_var.STUDIES, **regression.STUDIES}
