"""Reading numbers as people write them: 1,234.5 and 1.234,5, (12) for -12, 5% and $3, 7.1 p and <1."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.text import Column, is_text, listing, matches, option, trimmed
from robust_svar.errors import InputError, note
from robust_svar.files.sheet import Sheet

PLAINLY_MISSING = r"|nan?|n/a|null|none|<na>"
# Statistical offices flag a value as provisional, estimated, revised and so on, or say why there is none.
FLAG = r" (?-i:[bcdefnprsuz]{1,3})| ?(?:[epr]|\*+|†|\([a-z]{1,2}\)|\[[a-z]{1,2}\])"
MISSING = (
    PLAINLY_MISSING
    + r"|n\.a\.|n/e|nd|missing|\.{1,3}|-{1,3}|\*+|[–—?…]|:(?: ?[a-z]{1,3})?|\[[a-z]\]|#(?:n/a|na|[a-z/0]+[!?])"
)
LIMIT = "[<>≤≥]=? ?"
CURRENCY = "[$€£¥₩₹]"
UNIT = rf" ?(?:%|{CURRENCY}|°[CF]?)| [a-zµ][a-z/²³]*"
DIGITS = "[.,]?\\d[\\d.,'’ \xa0\u202f]*(?:[eE][-+]?\\d+)?"
ANY_NUMBER = rf"(?:{LIMIT})?[-+−(]?{CURRENCY}? ?[-+−]?{DIGITS}(?:{UNIT})?[-)]?(?:{FLAG})?|[-+]?inf(?:inity)?"
GROUPING = {".": ",", ",": "."}
SAMPLE_ROWS = 2000


@dataclass
class _Remarks:
    """What was read other than as it stands, over all the columns."""

    missing: set[str] = field(default_factory=set)
    flagged: list[str] = field(default_factory=list)  # the first such cell of each column
    limits: list[str] = field(default_factory=list)

    def report(self) -> None:
        if self.missing:
            note(f"Read {listing(map(repr, sorted(self.missing)))} as missing.")
        if self.flagged:
            note(f"Read the numbers without the flags that follow some of them, as in {self.flagged[0]}.")
        if self.limits:
            note(
                f"Some cells give only a limit, as in {self.limits[0]}. A value below a positive limit was read as "
                "half of it, and any other as the limit itself."
            )


def read_numbers(
    sheet: Sheet, names: Iterable[str], decimal: str | None, *, across: bool = False
) -> dict[str, Floats | None]:
    """Each named column as floats, or None where it holds text.

    A column that is mostly numbers must be all numbers, apart from its missing values. With `across`, a column is
    one time of many series: it must be numbers, and their units may differ.
    """
    names, remarks = list(names), _Remarks()
    decimal = decimal or _find_decimal_mark(sheet, names)
    columns = {name: _column_numbers(sheet, name, decimal, remarks, across) for name in names}
    remarks.report()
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


def _unmarked(text: Column, flag: str) -> Column:
    """Without the sign of a limit before a number, or a flag after it."""
    text = pc.replace_substring_regex(text, f"^{LIMIT}", "")
    return pc.replace_substring_regex(text, rf"(?i)([\d%])(?:{flag})$", r"\1")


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
    sample = trimmed(pa.chunked_array([pa.array(sheet.columns[name].take(rows)) for name in texts]))
    cells, _ = _tidy(_unmarked(sample, FLAG))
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


def _column_numbers(sheet: Sheet, name: str, decimal: str, remarks: _Remarks, across: bool) -> Floats | None:
    column = sheet.columns[name]
    if name in sheet.times and not across:
        return None
    if (decimal == "." or not is_text(column)) and sheet.plain_numbers(name) is not None:
        return sheet.plain_numbers(name)
    is_long = len(column) > SAMPLE_ROWS and not across
    if is_long and not _sample_matches(column, f"{ANY_NUMBER}|{MISSING}|true|false").any():
        return None  # which saves reading all of it
    text = trimmed(column)
    missing, readable = matches(text, MISSING), matches(text, _pattern(decimal))
    bare, units, flagged = text, None, None
    if not (missing | readable).all():
        if matches(text, "true|false")[~missing].all():
            return np.where(missing, np.nan, matches(text, "true"))
        flagged = _flagged(text, missing)
        bare, units = _tidy(_unmarked(text, FLAG if flagged.any() else "$"))
        readable = matches(bare, _pattern(decimal))
    unread = ~missing & ~readable
    if not across and unread.sum() > readable.sum() and 2 * matches(text, ANY_NUMBER).sum() < unread.sum():
        return None
    if unread.any():
        raise InputError(
            f"{sheet.cell(name, int(unread.argmax()))} is not a number. Correct it, or empty the cell."
        )
    odd = text.filter(pa.array(missing)).unique()
    remarks.missing.update(odd.filter(pa.array(~matches(odd, PLAINLY_MISSING))).to_pylist())
    values = _as_floats(bare, readable, decimal)
    if flagged is None:
        return values
    if not across:
        _require_one_unit(sheet, name, units, np.flatnonzero(readable & np.isfinite(values)))
    remarks.flagged += [sheet.cell(name, row) for row in np.flatnonzero(flagged)[:1]]
    remarks.limits += [sheet.cell(name, row) for row in np.flatnonzero(matches(text, f"{LIMIT}.+"))[:1]]
    return np.where(matches(text, "[<≤].+") & (values > 0), values / 2, values)


def _flagged(text: Column, missing: Mask) -> Mask:
    """The cells with a flag. Letters after every number, as in 5 s and 30 ns, are units if they could be."""
    flagged = matches(text, rf".*[\d%](?:{FLAG})") & ~missing
    could_be_units = flagged[~missing].all() and matches(text, r".* [a-z]*[cdfnsz][a-z]*").any()
    return flagged & ~could_be_units


def _as_floats(bare: Column, readable: Mask, decimal: str) -> Floats:
    for mark in (GROUPING[decimal], " ", "'", "’"):
        bare = pc.replace_substring(bare, mark, "")
    bare = pc.if_else(pa.array(readable), pc.replace_substring(bare, ",", "."), None)
    return np.asarray(bare.cast(pa.float64()))


def is_words(column: Column) -> bool:
    """Whether a column holds text rather than numbers, judged by a sample."""
    if not is_text(column):
        return False
    numbers = _sample_matches(column, ANY_NUMBER)
    return bool(numbers.sum() < (~numbers & ~_sample_matches(column, MISSING)).sum())


def _sample_matches(column: Column, pattern: str) -> Mask:
    # An odd stride, so that a cycle of series is less likely to show one of them alone.
    return matches(trimmed(column.take(np.arange(0, len(column), len(column) // 200 * 2 + 1))), pattern)


def _require_one_unit(sheet: Sheet, name: str, units: Column, rows: np.ndarray) -> None:
    """5 kg beside 300 g, or 5% beside 0.04, cannot be read by dropping the units."""
    codes = np.asarray(pc.index_in(units.take(rows), units.take(rows).unique()))
    odd = codes != np.bincount(codes, minlength=1).argmax()
    if odd.any():
        cell = sheet.cell(name, rows[odd.argmax()])
        raise InputError(
            f"{cell} is not in the same unit as the rest of its column. Write all of them alike."
        )
