"""Reading numbers as people write them: 1,234.5 and 1.234,5, (12) for -12, 5% and $3."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Floats
from robust_svar.errors import InputError, note
from robust_svar.files.sheet import Column, Sheet, is_text, listing, matches, option, trimmed

PLAINLY_MISSING = r"|nan?|n/a|null|none|<na>"
MISSING = (
    PLAINLY_MISSING
    + r"|n\.a\.|nd|missing|\.{1,3}|-{1,3}|[–—?:]|#(?:n/a|na|div/0!|value!|ref!|num!|name\?|null!)"
)
CURRENCY = "[$€£¥₩₹]"
UNIT = rf" ?(?:%|{CURRENCY}|°[CF]?)| [a-zµ][a-z/²³]*"
DIGITS = "[.,]?\\d[\\d.,'’ \xa0\u202f]*(?:[eE][-+]?\\d+)?"
ANY_NUMBER = rf"[-+−(]?{CURRENCY}? ?[-+−]?{DIGITS}(?:{UNIT})?[-)]?|[-+]?inf(?:inity)?"
GROUPING = {".": ",", ",": "."}
SAMPLE_ROWS = 2000


def read_numbers(sheet: Sheet, names: Iterable[str], decimal: str | None) -> dict[str, Floats | None]:
    """Each named column as floats, or None where it holds text.

    A column that is mostly numbers must be all numbers, apart from its missing values.
    """
    names = list(names)
    decimal = decimal or _find_decimal_mark(sheet, names)
    markers: set[str] = set()
    columns = {name: _column_numbers(sheet, name, decimal, markers) for name in names}
    if markers:
        note(f"Read {listing(map(repr, sorted(markers)))} as missing.")
    for name, values in columns.items():
        if values is not None and np.isinf(values).any():
            cell = sheet.cell(name, int(np.isinf(values).argmax()))
            raise InputError(f"{cell} is infinite. Correct it, or leave the cell empty.")
    return columns


def read_series(sheet: Sheet, names: Iterable[str], decimal: str | None) -> dict[str, Floats]:
    """Those of the named columns that hold numbers."""
    found = read_numbers(sheet, names, decimal)
    return {
        name: values for name, values in found.items() if values is not None and not np.isnan(values).all()
    }


def _pattern(decimal: str) -> str:
    """A number with this decimal mark, whose thousands may be grouped, in the Indian manner too."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{GROUPING[decimal]} '’]\d{{2,3}})*[{GROUPING[decimal]} '’]\d{{3}}"
    return rf"[-+]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"


def _tidy(text: Column) -> tuple[Column, Column]:
    """Trimmed cells as bare signed numbers, and the unit or currency that stood beside each."""
    text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    text = pc.replace_substring_regex(text, r"^\((.+)\)$|^(.*\d)-$", r"-\1\2")
    bare = pc.replace_substring_regex(text, rf"(?i)^([-+]?){CURRENCY} ?|(?:{UNIT})$", r"\1")
    return bare, pc.replace_substring_regex(text, f"{DIGITS}|[-+ ]", "")


def _find_decimal_mark(sheet: Sheet, names: list[str]) -> str:
    """The mark under which more cells are numbers. Where 1,234 could be either, ask."""
    texts = [name for name in names if is_text(sheet.columns[name])]
    if not texts:
        return "."
    # Spread over the file, because a column may start with whole numbers.
    rows = np.linspace(0, len(sheet.rows) - 1, min(len(sheet.rows), SAMPLE_ROWS)).astype(int)
    texts = texts[:: len(texts) // 50 + 1]
    if sheet.separator == "," and all(_is_plain(sheet.columns[name][:50]) for name in texts):
        return "."
    if sheet.separator != ";" and all(sheet.plain_numbers(name) is not None for name in texts):
        return "."
    cells, _ = _tidy(trimmed(pa.chunked_array([pa.array(sheet.columns[name].take(rows)) for name in texts])))
    point, comma = matches(cells, _pattern(".")), matches(cells, _pattern(","))
    if (point != comma).any():
        return "." if point.sum() >= comma.sum() else ","
    doubtful = point & matches(cells, ".*[.,].*" if sheet.separator == ";" else ".*,.*")
    if not doubtful.any():
        return "."
    column, row = divmod(int(doubtful.argmax()), len(rows))
    cell = sheet.cell(texts[column], rows[row])
    if sheet.separator == ",":
        note(f"{cell}: took the comma to group thousands. For decimals, use {option('decimal', ',')}.")
        return "."
    raise InputError(
        f"{cell} may hold a decimal mark or group thousands. Use {option('decimal', ',')} or '.'."
    )


def _is_plain(column: Column) -> bool:
    """Whether the cells are unlike numbers with a comma."""
    return not any(cell and "," in cell for cell in column.to_pylist()) and column.null_count < len(column)


def _column_numbers(sheet: Sheet, name: str, decimal: str, markers: set[str]) -> Floats | None:
    column = sheet.columns[name]
    if pa.types.is_temporal(column.type):
        return None
    if (decimal == "." or not is_text(column)) and sheet.plain_numbers(name) is not None:
        return sheet.plain_numbers(name)
    if _is_words(column):
        return None
    text = trimmed(column)
    missing, readable = matches(text, MISSING), matches(text, _pattern(decimal))
    bare, units = text, None
    if not (missing | readable).all():
        if matches(text, "true|false")[~missing].all():
            return np.where(missing, np.nan, matches(text, "true"))
        bare, units = _tidy(text)
        readable = matches(bare, _pattern(decimal))
    unread = ~missing & ~readable
    if unread.sum() > readable.sum() and 2 * matches(text, ANY_NUMBER).sum() < unread.sum():
        return None
    if unread.any():
        raise InputError(
            f"{sheet.cell(name, int(unread.argmax()))} is not a number. Correct it, or empty the cell."
        )
    if units is not None:
        _require_one_unit(sheet, name, units, np.flatnonzero(readable & ~matches(bare, r".*inf.*")))
    odd = text.filter(pa.array(missing)).unique()
    markers.update(odd.filter(pa.array(~matches(odd, PLAINLY_MISSING))).to_pylist())
    for mark in (GROUPING[decimal], " ", "'", "’"):
        bare = pc.replace_substring(bare, mark, "")
    bare = pc.if_else(pa.array(readable), pc.replace_substring(bare, ",", "."), None)
    return np.asarray(bare.cast(pa.float64()))


def _is_words(column: Column) -> bool:
    """Whether a long column shows no number in a sample, which saves reading all of it."""
    if len(column) <= SAMPLE_ROWS:
        return False
    sample = trimmed(
        pa.array([column[row].as_py() for row in range(0, len(column), len(column) // 100)], pa.string())
    )
    return not matches(sample, f"{ANY_NUMBER}|{MISSING}|true|false").any()


def _require_one_unit(sheet: Sheet, name: str, units: Column, rows: np.ndarray) -> None:
    """5 kg beside 300 g, or 5% beside 0.04, cannot be read by dropping the units."""
    codes = np.asarray(pc.index_in(units.take(rows), units.take(rows).unique()))
    odd = codes != np.bincount(codes, minlength=1).argmax()
    if odd.any():
        cell = sheet.cell(name, rows[odd.argmax()])
        raise InputError(
            f"{cell} is not in the same unit as the rest of its column. Write all of them alike."
        )
