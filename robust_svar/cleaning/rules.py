"""What a user can tell the cleaner about a table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.stored import stored
from robust_svar.errors import InputError, require, require_choice
from robust_svar.series.spacing import is_time


@stored("cleaning rules")
@dataclass(frozen=True)
class Cleaning:
    """Rules for `clean=`. `clean=True` means `Cleaning()`.

    Args:
        missing: the codes that stand for "no reading": a list for all series, or a mapping from series to lists.
        bounds: (low, high) for all series, or a mapping from series to such pairs. None leaves a side open. A
            value outside is an error, and no filled or repaired value lies outside.
        keep: times whose values are never rewritten. Each is a label such as "2020-03", or a pair (first, last)
            that includes both. An array's labels are its row numbers.
        repair: "errors" rewrites only what there is evidence against, and "spikes" rewrites spikes too.
    """

    missing: Any = ()
    bounds: Any = None
    keep: Any = ()
    repair: Literal["errors", "spikes"] = "errors"

    def __post_init__(self) -> None:
        require_choice(self.repair, "repair", ("errors", "spikes"))
        for codes in _values(self.missing):
            is_valid = all(isinstance(code, Real) for code in _listed(codes))
            require(is_valid, f"missing must list numbers, such as [-200], not {codes!r}.")
        for pair in _values(self.bounds):
            _limits(pair)
        for span in _listed(self.keep):
            is_valid = not isinstance(span, list | tuple) or len(span) == 2
            require(is_valid, f"Each item of keep must be a time or a pair (first, last), not {span!r}.")
        is_unclear = isinstance(self.keep, tuple) and len(self.keep) == 2 and np.ndim(self.keep[0]) == 0
        require(
            not is_unclear, "keep must be a list: [(first, last)] for a span, or [one, other] for two times."
        )

    def codes(self, columns: pd.Index) -> list[Floats]:
        """Each series' declared codes."""
        return [np.array(_listed(each), float) for each in _by_series(self.missing, columns, "missing")]

    def limits(self, columns: pd.Index) -> Floats:
        """(2, k): each series' lower and upper bound, infinite where there is none."""
        return np.array([_limits(each) for each in _by_series(self.bounds, columns, "bounds")]).T.copy()

    def kept_rows(self, index: pd.Index) -> Mask:
        kept = np.zeros(len(index), dtype=bool)
        for span in _listed(self.keep):
            first, last = span if isinstance(span, list | tuple) else (span, span)
            try:
                ends = [_label(first, index), _label(last, index)]
                kept[index.slice_indexer(*ends)] = True
            except (KeyError, TypeError, ValueError) as error:
                raise InputError(
                    f"keep has {span!r}, which is not a time like the table's, such as {str(index[0])!r}."
                ) from error
            is_ordered = (
                index.get_slice_bound(ends[0], "left") <= index.get_slice_bound(ends[1], "left")
                if None not in ends
                else True
            )
            require(
                is_ordered or kept[index.slice_indexer(*ends)].any(),
                f"keep has {span!r}, which ends before it starts.",
            )
        return kept


def as_rules(clean: Any) -> Cleaning | None:
    """The rules that an estimator's `clean` stands for; None if it is off."""
    if isinstance(clean, Cleaning):
        return clean
    require(clean in (True, False), f"clean must be one of True, False or a Cleaning(...), not {clean!r}.")
    return Cleaning() if clean else None


def _label(label: Any, index: pd.Index) -> Any:
    if label is None or is_time(index):
        return str(label) if isinstance(label, Real) else label  # a year
    return float(label) if index.dtype.kind in "iuf" else label


def _values(option: Any) -> list[Any]:
    return list(option.values()) if isinstance(option, Mapping) else [option]


def _listed(items: Any) -> list[Any]:
    if items is None:
        return []
    return list(items) if pd.api.types.is_list_like(items) else [items]


def _limits(pair: Any) -> tuple[float, float]:
    sides = [None, None] if pair is None else _listed(pair)
    is_valid = len(sides) == 2 and all(side is None or isinstance(side, Real) for side in sides)
    require(
        is_valid, f"bounds must be a pair (low, high) of numbers or None, such as (0, None), not {pair!r}."
    )
    low, high = (
        open_end if side is None else float(side)
        for side, open_end in zip(sides, (-np.inf, np.inf), strict=True)
    )
    require(low < high, f"bounds has {pair!r}, whose low is not below its high.")
    return low, high


def _by_series(option: Any, columns: pd.Index, name: str) -> list[Any]:
    if not isinstance(option, Mapping):
        return [option] * len(columns)
    named = {str(series): value for series, value in option.items()}
    unknown = [series for series in named if series not in set(map(str, columns))]
    require(not unknown, f"{name} names {unknown}, but the series are {list(columns[:20])}.")
    return [named.get(str(series)) for series in columns]
