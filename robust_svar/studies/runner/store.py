"""Finished replications on disk: a line of JSON that describes the study, then one for each replication."""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from robust_svar.errors import InputError, require
from robust_svar.files import check_output, write_text
from robust_svar.files.output import PathLike
from robust_svar.studies.results import Outcome, Task, collect

_FORMAT = "robust-svar study"
_VERSION = 2


class Store:
    """A file that is only ever appended to, so that a kill can spoil nothing but its last line.

    A study resumes from it only if its `settings` are the same. `labels`, one set a scenario, and the
    `estimators`' names let the file be read without the study.
    """

    def __init__(
        self, path: PathLike, settings: dict[str, str], labels: list[dict[str, Any]], estimators: list[str]
    ) -> None:
        check_output(path)
        self.path = Path(path).expanduser()
        if not self.path.exists() or not self.path.stat().st_size:
            names = {"labels": labels, "estimators": estimators}
            header = {"format": f"{_FORMAT} {_VERSION}", "settings": settings, **names}
            write_text(json.dumps(header, default=_plain_label) + "\n", self.path)
        stored = _header(self.path)["settings"]
        changed = [name for name in stored | settings if stored.get(name) != settings.get(name)]
        require(
            not changed,
            f"{self.path} was made with other settings. What differs: {', '.join(changed)}. "
            "Use another file. robust_svar.studies.read_store still gives the records in this one.",
        )

    def resume(self) -> dict[Task, list[Outcome]]:
        """All finished replications. A last line that was cut short is removed, and will be run again."""
        os.truncate(self.path, self.path.read_bytes().rfind(b"\n") + 1)
        return _finished(self.path)

    def add(self, task: Task, outcomes: list[Outcome]) -> None:
        line = json.dumps({"scenario": task[0], "replication": task[1], "outcomes": outcomes}) + "\n"
        with self.path.open("ab") as file:
            file.write(line.encode())


def read_store(path: PathLike) -> pd.DataFrame:
    """The finished fits in a study's store, laid out as `Results.records`. The file is not changed.

    It needs neither the study nor the release that ran it. Release 0.1 kept no labels, so its stores have a
    column `scenario` with each scenario's position in the study, from 0.
    """
    file = Path(path).expanduser()
    header, finished = _header(file), dict(sorted(_finished(file).items()))
    try:
        if header["format"] == f"{_FORMAT} 1":
            header |= _names_in_format_1(header["settings"], finished)
        return collect(finished, header["labels"], header["estimators"], asked=[])[0]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: its records do not match its first line ({error}).") from error


def _names_in_format_1(settings: dict[str, str], finished: dict[Task, list[Outcome]]) -> dict[str, Any]:
    scenarios = max((position + 1 for position, _ in finished), default=1)
    return {
        "labels": pd.DataFrame({"scenario": pd.RangeIndex(scenarios)}),
        "estimators": [name.removeprefix("estimator ") for name in settings if name.startswith("estimator ")],
    }


def _plain_label(label: Any) -> Any:
    return label.item() if hasattr(label, "item") else str(label)


def _header(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            header = json.loads(file.readline())
        name, _, version = header["format"].rpartition(" ")
        valid = name == _FORMAT and version.isdecimal() and isinstance(header["settings"], dict)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError):
        valid = False
    require(valid, f"{path} exists and is not a study's store. Choose another file.")
    require(int(version) <= _VERSION, f"{path} is from a newer release. Upgrade robust-svar.")
    return header


def _finished(path: Path) -> dict[Task, list[Outcome]]:
    finished = {}
    for number, line in enumerate(path.read_bytes().split(b"\n")[1:-1], start=2):
        try:
            entry = json.loads(line)
            finished[int(entry["scenario"]), int(entry["replication"])] = entry["outcomes"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"Line {number} of {path} is damaged. Delete that line.") from None
    return finished
