"""Verdicts on rows that arrive after the fit. With the filter alone, only a code or a bound proves an error."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.cleaning.results import Flags, FlagSheet, Repair
from robust_svar.series import Panel

REVISED_ROWS = 12  # later rows tell a spike from a shock, so the verdicts on this many stay open
SHOCK = 4.0  # deviations


def with_arrivals(repair: Repair, data: Panel, believed: Floats, scores: Floats, noise: Floats) -> Repair:
    """The repair of `data`, whose last rows the filter takes to be `believed`.

    `scores` are their innovations in deviations, and `noise` is each series' deviation in the data's units.
    """
    live, first = repair.filter, len(data.values) - len(believed)
    given, expected = data.values[first:], live.restore(believed, data.index[first:]) - live.spikes.mean
    distances, sheet = (given - expected) / noise, FlagSheet(given.shape)
    sheet.add(live.codes.mask(given), "error", "a code for no reading")
    sheet.add((given < live.bounds[0]) | (given > live.bounds[1]), "error", "outside the bounds")
    sheet.add(np.abs(distances) > 1, "spike", "stands out from the rows around it")
    sheet.add((np.abs(scores) > SHOCK) & ~np.isnan(given), "shock", "a large move that was believed")
    is_filled = sheet.mask("error") | np.isnan(given)
    lowest = np.where((repair.values[:first] >= 0).all(axis=0), np.maximum(live.bounds[0], 0), live.bounds[0])
    old, new = repair.flags, sheet.flags(np.where(sheet.mask("shock"), scores, distances))
    wordings = list(dict.fromkeys(old.wordings + new.wordings))
    reasons = np.array([wordings.index(each) for each in new.wordings], dtype=old.reasons.dtype)[new.reasons]
    pairs = zip(old[:-1], new._replace(rows=new.rows + first, reasons=reasons)[:-1], strict=True)
    joined: list[Any] = [np.concatenate([before[old.rows < first], after]) for before, after in pairs]
    rows, series, kinds, sizes, reasons = joined
    return replace(
        repair,
        values=np.vstack(
            [repair.values[:first], np.where(is_filled, np.clip(expected, lowest, live.bounds[1]), given)]
        ),
        standard_errors=np.vstack([repair.standard_errors[:first], is_filled * noise]),
        modelled=np.vstack([repair.modelled[:first], believed]),
        weights=np.concatenate(
            [repair.weights[:first], 1 / np.max(np.maximum((scores / SHOCK) ** 2, 1), axis=1)]
        ),
        flags=Flags(rows, series, kinds, sizes, reasons, wordings),
    )
