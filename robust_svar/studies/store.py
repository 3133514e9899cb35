"""Finished replications on disk: a line of JSON for the settings, then one for each replication."""

import json
import os
from pathlib import Path
from typing import Any, TypeAlias

from robust_svar.errors import InputError, require
from robust_svar.files import check_output, write_text

Task: TypeAlias = tuple[int, int]  # a scenario's position, and a replication
Outcome: TypeAlias = dict[str, Any]  # of one estimator on one draw: its scores, error and notes

_FORMAT = "robust-svar study 1"


class Store:
    """A file that is only ever appended to, so that a kill can spoil nothing but its last line."""

    def __init__(self, path: str | os.PathLike[str], settings: dict[str, str]) -> None:
        check_output(path)
        self.path = Path(path).expanduser()
        if not self.path.exists() or not self.path.stat().st_size:
            write_text(json.dumps({"format": _FORMAT, "settings": settings}) + "\n", self.path)
        self._check(settings)

    def read(self) -> dict[Task, list[Outcome]]:
        """All finished replications. A last line that was cut short is removed, and will be run again."""
        content = self.path.read_bytes()
        whole = content[: content.rfind(b"\n") + 1]
        if len(whole) < len(content):
            os.truncate(self.path, len(whole))
        finished = {}
        for number, line in enumerate(whole.splitlines()[1:], start=2):
            try:
                entry = json.loads(line)
                finished[entry["scenario"], entry["replication"]] = entry["outcomes"]
            except (ValueError, KeyError, TypeError):
                raise InputError(f"Line {number} of {self.path} is damaged. Delete that line.") from None
        return finished

    def add(self, task: Task, outcomes: list[Outcome]) -> None:
        line = json.dumps({"scenario": task[0], "replication": task[1], "outcomes": outcomes}) + "\n"
        with self.path.open("ab") as file:
            file.write(line.encode())

    def _check(self, settings: dict[str, str]) -> None:
        with self.path.open("rb") as file:
            try:
                header = json.loads(file.readline())
            except ValueError:
                header = None
        valid = isinstance(header, dict) and header.get("format") == _FORMAT
        require(valid, f"{self.path} exists and is not a study's store. Choose another file.")
        stored = header["settings"]
        changed = [name for name in stored | settings if stored.get(name) != settings.get(name)]
        require(
            not changed,
            f"{self.path} was made with other settings. What differs: {', '.join(changed)}. "
            "Use another file, or delete this one to start again.",
        )
