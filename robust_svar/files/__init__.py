"""Reading tables from files, and writing results safely.

`formats` turns bytes into cells, `layout` finds the table among them, and `values` reads its numbers and times.
"""

from robust_svar.files.output import atomic_path, check_output, write_table, write_text
from robust_svar.files.reader import read_codes, read_table
from robust_svar.files.recordings import read_recordings

__all__ = [
    "atomic_path",
    "check_output",
    "read_codes",
    "read_recordings",
    "read_table",
    "write_table",
    "write_text",
]
