"""Lets a second process compile the kernels that will be needed next, while this one compiles others."""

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
# Collecting garbage, and taking the libraries apart on exit, would only keep the first process waiting.
_PROGRAM = "import gc, os; gc.disable(); import {module}; {module}.{name}(); os._exit(0)"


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
        self.program = _PROGRAM.format(module=function.__module__, name=function.__name__)
        self.process: subprocess.Popen[bytes] | None = None
        self.is_due = True

    def on_start(self, started: Any) -> None:
        is_due, self.is_due = self.is_due, False
        # In a frozen or embedding application, the executable is that application.
        if is_due and Path(sys.executable or "").name.lower().startswith("python") and cpu_count() > 1:
            with suppress(OSError):
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-c", self.program],
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )

    def on_end(self, ended: Any) -> None:
        pass
