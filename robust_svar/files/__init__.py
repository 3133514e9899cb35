"""Reading tables from files, and writing results safely.

`formats` turns bytes into cells, `layout` finds the table among them, and `values` reads its numbers and times.
"""

from robust_svar.files.output import atomic_path, check_output, write_table, write_text
from robust_svar.files.reader import read_table

__all__ = ["atomic_path", "check_output", "read_table", "write_table", "write_text"]
