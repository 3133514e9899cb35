"""Feed damaged files to `read_table` and `load`, which must give a result or raise `InputError`.

Run as `python -m benchmarks.fuzz_files [--cases N] [--seed S] [--samples DIR]`, on Linux. It prints each other
outcome with the seed that repeats it. Memory and the time of each case are capped.
"""

import argparse
import io
import json
import random
import re
import signal
import tempfile
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from robust_svar import InputError, Note, load, read_table
from robust_svar.series import as_panel, future_index

MODELS = Path(__file__).parents[1] / "tests" / "storage" / "fixtures"
MOST_SECONDS, MOST_BYTES = 10, 6 << 30
TOKENS = [
    *[
        "",
        " ",
        ",",
        ";",
        "\t",
        "\n",
        "\n\n",
        "\r",
        '"',
        "'",
        "#",
        "-",
        ":",
        ".",
        "\0",
        "é",
        "٣",
        "²",
        "\ufeff",
    ],
    *[
        "0",
        "-1",
        "53",
        "1999",
        "99999999999999999999",
        "1e400",
        "inf",
        "nan",
        "<1",
        "2.5 p",
        "***",
        "5%",
        "1,5",
    ],
    *[
        "2024-02-30",
        "0001-01-01",
        "9999-12-31",
        "2024Q1",
        "2024-W53",
        "31/12/99",
        "24:00",
        "2021-10-31 02:00",
    ],
    *["Total", "Jan", "year", "date", "time", "hour", "week", "doy", "unique_id", "ds", "value", "transform"],
]
VALUES = [
    None,
    True,
    -1,
    0,
    10**30,
    1e308,
    "",
    "x",
    [],
    {},
    ["list"],
    ["range", 0, 10**12, 1],
    ["object", "L1", {}],
]
OPTIONS = [
    *[{}] * 24,
    *({"header_row": row} for row in (0, 1, 2, 5)),
    *[{"series": False}, {"decimal": ","}, {"date_order": "dmy"}, {"transform": True}, {"start": "2001"}],
    *[
        {"id": 1},
        {"id": [1, 2], "value": 4},
        {"time": 2},
        {"time": [1, 2]},
        {"time": [1, 2, 3]},
        {"columns": 3},
    ],
]


def sample_tables() -> list[bytes]:
    """A small table in each shape and format."""
    values = np.random.default_rng(0).normal(size=(12, 4)).round(2)
    hours = pd.DataFrame(
        values, pd.date_range("2021-10-30 22:00", periods=12, freq="h", name="time"), [*"abcd"]
    )
    years = hours.set_axis(pd.RangeIndex(1990, 2002, name="year"))
    weeks = hours.set_axis(pd.MultiIndex.from_product([[2014], range(42, 54)], names=["year", "week"]))
    months = pd.DataFrame(
        values.T, years.index[:4], pd.date_range("2001", periods=12, freq="MS").strftime("%b")
    )
    stacked = hours.set_axis(pd.MultiIndex.from_product([["x", "y"], ["a", "b"]]), axis=1)
    frames = [hours, years.T, weeks, months, stacked, years.stack().rename("value"), hours.to_period("h")]
    texts = [frame.to_csv() for frame in frames]
    texts += [
        f"Title\n\n{texts[0]}\nSecond\n{years.to_csv()}",
        hours.to_csv(sep=";", date_format="%d/%m/%y;%H.%M.%S"),
    ]
    streams = [io.BytesIO() for _ in range(3)]
    hours.to_excel(streams[0])
    hours.to_parquet(streams[1])
    hours.to_period("h").assign(e="text").to_parquet(streams[2])
    return [text.encode() for text in texts] + [stream.getvalue() for stream in streams]


def damaged(content: bytes, rng: random.Random) -> bytes:
    """Damage inside an archive's members reaches further than damage to its bytes, which fails a checksum."""
    if content.startswith(b"PK") and rng.random() < 0.9:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        main = [name for name in members if name.endswith(("model.json", "sheet1.xml"))]
        name = rng.choice(main * len(members) + list(members))
        members[name] = (_changed_json if name.endswith(".json") else _changed_text)(members[name], rng)
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            for name, member in members.items():
                archive.writestr(name, member)
        return stream.getvalue()
    if content.startswith((b"PK", b"PAR1")):
        changed = bytearray(content)
        changed[rng.randrange(len(changed))] = rng.randrange(256)
        return bytes(changed)
    return _changed_text(content, rng)


def _changed_text(content: bytes, rng: random.Random) -> bytes:
    parts = re.split(rb'([,;\t\n<>"])', content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, span = rng.randrange(len(parts) + 1), rng.choice([1, 1, 1, 9, 60, 10_000])
        token = rng.choice(TOKENS).encode()
        if rng.random() < 0.6:  # one cell and no separator, so that the table keeps its shape
            at = 2 * rng.randrange(min(len(parts), rng.choice([12, 1000])) // 2 + 1)
            parts[at : at + 1] = [token]
            continue
        parts[at : at + span] = rng.choice([[token], [token], [], parts[at : at + span] * 2])
    return b"".join(parts)


def _changed_json(content: bytes, rng: random.Random) -> bytes:
    document, places = json.loads(content), []

    def collect(node: object) -> None:
        if isinstance(node, list | dict):
            for key in list(node) if isinstance(node, dict) else range(len(node)):
                places.append((node, key))
                collect(node[key])

    collect(document)
    (node, key), (other, other_key) = rng.choice(places), rng.choice(places)
    node[key] = rng.choice([rng.choice(VALUES), json.loads(json.dumps(other[other_key]))])
    return json.dumps(document).encode()


def read_and_arrange(path: Path, options: dict) -> None:
    """What a command does with a file before it fits."""
    frame = read_table(path, **options)
    if options.get("series", True):
        future_index(as_panel(frame).index, 3)


def case(seed: int, tables: list[bytes], models: list[bytes], path: Path) -> Callable[[], object]:
    """Write one damaged file, and return the call that reads it."""
    rng = random.Random(seed)
    is_model = rng.random() < 0.25
    path.write_bytes(damaged(rng.choice(models if is_model else tables), rng))
    options = rng.choice(OPTIONS)
    return (lambda: load(path)) if is_model else (lambda: read_and_arrange(path, options))


def main() -> None:
    """Print the count of each outcome."""
    import resource

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--samples", type=Path, help="a folder of further small tables to damage")
    options = parser.parse_args()
    more = (
        [b"".join(path.read_bytes().splitlines(True)[:60]) for path in sorted(options.samples.iterdir())]
        if options.samples
        else []
    )
    tables, models = sample_tables() + more, [path.read_bytes() for path in sorted(MODELS.glob("*/*.svar"))]
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, signal.default_int_handler)  # which no reader catches
    warnings.simplefilter("ignore", Note)
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.seed, options.seed + options.cases):
            call = case(seed, tables, models, Path(folder, "file"))
            signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
            try:
                call()
                outcomes["result"] += 1
            except InputError:
                outcomes["InputError"] += 1
            except (Exception, KeyboardInterrupt) as error:
                if isinstance(error, KeyboardInterrupt) and signal.getitimer(signal.ITIMER_PROF)[0] > 0:
                    raise
                outcomes["other"] += 1
                frames = [
                    each
                    for each in traceback.extract_tb(error.__traceback__)
                    if "robust_svar" in each.filename
                ]
                print(
                    f"seed {seed}: {error!r:.150} in {frames[-1].name}, line {frames[-1].lineno}", flush=True
                )
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(dict(outcomes))


if __name__ == "__main__":
    main()
