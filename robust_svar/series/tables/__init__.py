"""From a table as users hold it, in any library and any shape, to pandas with a time index and a column a series.

The file reader shares the parts that read dates, long form and clock changes.
"""

from robust_svar.series.tables.frames import as_frame, as_time_index
from robust_svar.series.tables.libraries import to_pandas

__all__ = ["as_frame", "as_time_index", "to_pandas"]
