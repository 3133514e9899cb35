"""Reading tables from files, and writing results safely."""

from robust_svar.files.output import atomic_path, check_output, write_table, write_text
from robust_svar.files.reader import read_table

__all__ = ["atomic_path", "check_output", "read_table", "write_table", "write_text"]
