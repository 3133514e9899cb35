"""The cells of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from robust_svar._base.limits import check_bytes, check_cells
from robust_svar._base.text import listing, option
from robust_svar.errors import InputError, note, require
from robust_svar.files.sheet import Cells

# A formula with no value after it, as programs write them. One whose value is empty text has the type "str".
_UNCALCULATED = re.compile(
    rb'<c(?![^>]*t="str")[^>]*>\s*<f[^>]*(?:/>|>[^<]*</f>)\s*(?:<v\s*/>|<v></v>)?\s*</c>'
)


def workbook_cells(content: bytes, sheet: str | None, decimal: str) -> Cells:
    """The named sheet or the largest visible one, with numbers written with the mark `decimal`."""
    try:
        parts = _sheet_parts(content)
        chosen = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(content)), sheet)
        require(chosen.height, "The file is empty.")
        last_row, last_column = chosen.end
        check_cells((last_row + 1) * (last_column + 1), "The sheet", "Delete stray cells far from the table.")
        rows = chosen.to_python(skip_empty_area=False, preserve_errors=True)
        if any(b"<f" in part and _UNCALCULATED.search(part) for part in parts):
            _note_uncalculated(content, chosen.name)
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # damage shows as any error of three libraries, or as a panic of Rust's
        raise InputError(f"The file is not a readable workbook: {error}.") from error
    columns = [
        pa.array([_cell_text(cell, decimal) or None for cell in column], pa.string())
        for column in zip(*rows, strict=True)
    ]
    return Cells(columns, np.full(len(rows), len(columns)))


def _sheet_parts(content: bytes) -> list[bytes]:
    """The XML of an .xlsx file's sheets, once the whole is known to be within the limit."""
    if not content.startswith(b"PK"):
        return []
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        return [archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/")]


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> Any:
    tables = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in tables]
    require(
        wanted in (None, *names), f"There is no sheet {wanted!r}. The sheets are {listing(map(repr, names))}."
    )
    hidden = [each.name for each in tables if each.visible != SheetVisibleEnum.Visible]
    offered = [name for name in names if name not in hidden] if wanted is None else [wanted]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in offered or names]
    # A cover sheet or a page of notes often comes first.
    chosen = max(sheets, key=lambda candidate: candidate.height * candidate.width)
    others = [repr(other.name) for other in sheets if other is not chosen and other.height]
    others += [f"the hidden {name!r}" for name in hidden if wanted is None and offered]
    if others:
        note(
            f"Read the largest sheet, {chosen.name!r}, not {listing(others)}. See {option('sheet', 'NAME')}."
        )
    return chosen


def _note_uncalculated(content: bytes, sheet: str) -> None:
    from openpyxl import load_workbook

    formulas, values = (
        load_workbook(io.BytesIO(content), read_only=True, data_only=stored)[sheet].iter_rows()
        for stored in (False, True)
    )
    pairs = (pair for rows in zip(formulas, values, strict=True) for pair in zip(*rows, strict=True))
    places = [cell.coordinate for cell, stored in pairs if cell.data_type == "f" and stored.value is None]
    if places:
        note(
            f"The formulas in {listing(places)} have no stored value, and were read as missing. To calculate "
            "them, open the workbook in a spreadsheet and save it."
        )


def _cell_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime) and cell.microsecond:  # times are held as fractions of a day, so they drift
        cell += timedelta(microseconds=round(cell.microsecond, -4) - cell.microsecond)
    return str(cell)
