"""Lets a second process compile a kernel that will be needed next, while this one compiles others."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from joblib import cpu_count
from numba.core import event

_PATIENCE = 30  # seconds
# The first process is waiting. So this one collects no garbage, leaves without tidying up, and enters the
# module's packages without running their __init__, which would import all that they export.
_PROGRAM = """
import gc, importlib.util, os, sys

gc.disable()
module, function = sys.argv[1:]
for package in (module[:at] for at, letter in enumerate(module) if letter == "."):
    sys.modules[package] = importlib.util.module_from_spec(importlib.util.find_spec(package))
getattr(importlib.import_module(module), function)()
os._exit(0)
"""


@contextmanager
def rehearsing(function: Callable[[], object]) -> Iterator[None]:
    """If the block has to compile, call this module-level function in another process meanwhile.

    All that is shared is numba's disk cache. So if that process fails, this one compiles as it would have.
    """
    rehearsal = _Rehearsal(function)
    try:
        with event.install_listener("numba:compile", rehearsal):
            yield
        if rehearsal.process:
            with suppress(subprocess.TimeoutExpired):
                rehearsal.process.wait(_PATIENCE)
    finally:
        if rehearsal.process:
            rehearsal.process.kill()
            rehearsal.process.wait()


class _Rehearsal(event.Listener):
    def __init__(self, function: Callable[[], object]) -> None:
        self.command = [sys.executable, "-P", "-c", _PROGRAM, function.__module__, function.__name__]
        self.process: subprocess.Popen[bytes] | None = None
        self.is_due = True

    def on_start(self, started: Any) -> None:
        is_due, self.is_due = self.is_due, False
        # In a frozen or embedding application, the executable is that application.
        if is_due and Path(sys.executable or "").name.lower().startswith("python") and cpu_count() > 1:
            with suppress(OSError):
                self.process = subprocess.Popen(
                    self.command,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )

    def on_end(self, ended: Any) -> None:
        pass
