"""Recognising a row of totals that has no label to say so."""

import re

import numpy as np

from robust_svar.errors import InputError, note, without_notes
from robust_svar.files.sheet import Sheet
from robust_svar.files.values.numbers import ANY_NUMBER, read_numbers

FEWEST_ROWS = 6  # among fewer, a row may equal the sum of the others by chance


def drop_unlabelled_total(sheet: Sheet, decimal: str | None) -> Sheet:
    """Drop the last row if, in most of its numeric columns, it is the sum of the rows above."""
    if len(sheet.rows) < FEWEST_ROWS:
        return sheet
    votes = 0
    for name in list(sheet.columns)[:7]:
        votes += _vote(sheet, name, decimal)
        if votes <= -2:
            break
    if votes <= 0:
        return sheet
    note(f"Skipped row {sheet.rows[-1]} of the file, which holds the totals of the rows above it.")
    return sheet.keep(sheet.rows < sheet.rows[-1])


def _vote(sheet: Sheet, name: str, decimal: str | None) -> int:
    """1 if the column ends in its own sum, -1 if it does not, and 0 if it gives no evidence."""
    last = sheet.columns[name][-1].as_py()
    if isinstance(last, str) and not re.fullmatch(ANY_NUMBER, last.strip(), re.IGNORECASE):
        return 0
    try:
        with without_notes():
            values = read_numbers(sheet, [name], decimal)[name]
    except InputError:
        return 0
    if values is None or np.isnan(values[-1]) or np.count_nonzero(values[:-1]) < 3:
        return 0
    return 1 if values[-1] and np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-4, atol=0) else -1
