"""Tables of other libraries, such as polars and pyarrow, as pandas."""

from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.limits import check_cells


def to_pandas(data: Any) -> Any:
    """A DataFrame or Series for any table or column that narwhals knows. Anything else is returned as it is."""
    if data is None or isinstance(
        data, pd.DataFrame | pd.Series | pd.Index | np.ndarray | list | tuple | dict
    ):
        return data
    import narwhals.stable.v2 as nw

    table = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if table is data and hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        table = nw.from_arrow(data, backend="pyarrow")  # a batch of records, or a reader of them
    if not isinstance(table, nw.DataFrame | nw.Series):
        return data
    check_cells(int(np.prod(table.shape)), "The table", "Use fewer rows or columns.")
    return table.to_pandas()
