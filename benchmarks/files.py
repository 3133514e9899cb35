"""Time `read_table` and `write_table` beside pandas, which is told the layout that `read_table` has to find.

Run as `python -m benchmarks.files [--data DIR]`. Both sides use one thread and must give the same numbers.
"""

import argparse
import tempfile
import timeit
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from robust_svar import Note, read_table
from robust_svar.files import write_table

ENGINES = {".csv": ("c", "pyarrow"), ".xlsx": ("openpyxl", "calamine"), ".parquet": ("pyarrow",)}


def with_pandas(path: Path, engine: str, *, id=None, value=None, encoding=None) -> pd.DataFrame:
    """The same table from pandas: dated, sorted and wide."""
    if path.suffix == ".parquet":
        return pd.read_parquet(path, engine=engine)
    if path.suffix == ".xlsx":
        return pd.read_excel(path, index_col=0, engine=engine)
    frame = pd.read_csv(path, engine=engine, encoding=encoding)
    time = frame.columns[1 if id else 0]
    frame[time] = pd.to_datetime(frame[time])
    if id:
        return frame.pivot(index=time, columns=id, values=frame.columns[value - 1])
    return frame.set_index(time).sort_index()


def simulated(rows: int, series: int) -> pd.DataFrame:
    """Hourly readings with four decimals."""
    values = np.random.default_rng(0).normal(100, 20, (rows, series)).round(4)
    return pd.DataFrame(values, pd.date_range("1960", periods=rows, freq="h", name="time")).add_prefix("s")


def cases(folder: Path, data: Path | None) -> Iterator[tuple[str, Path, dict]]:
    """Each file's description, path and options."""
    for rows, series in ((200, 6), (50_000, 3), (500_000, 3), (26_000, 300), (150, 2_000)):
        simulated(rows, series).to_csv(folder / "wide.csv")
        yield f"CSV, {rows:,} by {series:,}", folder / "wide.csv", {}
    simulated(5_000, 20).to_excel(folder / "wide.xlsx")
    yield "Excel, 5,000 by 20", folder / "wide.xlsx", {}
    simulated(26_000, 300).to_parquet(folder / "wide.parquet")
    yield "Parquet, 26,000 by 300", folder / "wide.parquet", {}
    if data:
        yield "ETTh1", data / "ETTh1.csv", {}
        yield "Buildings, long form", data / "buildings.csv", {"encoding": "cp949", "id": "num", "value": 3}


def milliseconds(job) -> float:
    """The best of three runs."""
    return 1000 * min(timeit.repeat(job, number=1, repeat=3))


def writing(folder: Path) -> None:
    """Numbers of full length, as a fit's are."""
    print("\n| File | `write_table` | pandas |\n|---|--:|--:|")
    for kind, rows, series in (
        ("csv", 200, 6),
        ("csv", 500_000, 3),
        ("csv", 150, 2_000),
        ("xlsx", 5_000, 20),
    ):
        frame, path = simulated(rows, series) / 3, folder / f"written.{kind}"
        jobs = partial(write_table, frame), frame.to_csv if kind == "csv" else frame.to_excel
        times = " | ".join(f"{milliseconds(partial(job, path)):,.1f}" for job in jobs)
        print(f"| {'CSV' if kind == 'csv' else 'Excel'}, {rows:,} by {series:,} | {times} |", flush=True)


def main() -> None:
    """Print the tables in docs/benchmarks/files.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with ETTh1.csv and buildings.csv")
    data = parser.parse_args().data
    pa.set_cpu_count(1)
    warnings.simplefilter("ignore", Note)
    warnings.simplefilter("ignore", DeprecationWarning)
    print("| File | `read_table` | pandas, default engine | pandas, fastest engine |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, path, options in cases(Path(folder), data):
            ours = partial(read_table, path, **options)
            peers = [partial(with_pandas, path, engine, **options) for engine in ENGINES[path.suffix]]
            np.testing.assert_allclose(ours(), peers[-1](), rtol=1e-12)
            times = [milliseconds(peer) for peer in peers]
            print(f"| {name} | {milliseconds(ours):,.1f} | {times[0]:,.1f} | {min(times):,.1f} |", flush=True)
        writing(Path(folder))


if __name__ == "__main__":
    main()
