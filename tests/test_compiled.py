"""Compilation, which reaches into numba. What depends on a process's history runs in a new process."""

import os
import subprocess
import sys

PROGRAM = """
from typing import NamedTuple
import numpy as np
from robust_svar.compiled import by_type, inner, kernel, leaf

class Twice(NamedTuple):
    values: np.ndarray

class Plus(NamedTuple):
    number: float

@leaf
def twice(how, at, factor=2):
    return factor * how.values[at]

@kernel
def plus(how, at):
    return how.number + at

@inner
def filled(how, size):
    if size < 0:
        raise ValueError("negative size")
    out = np.empty(size)
    for at in range(size):
        out[at] = entry(how, at)
    return out

@inner
def field(how, other, is_own):
    chosen = how.values
    if not is_own:
        chosen = other
    return how.values, chosen

@kernel
def run(how, size):
    return filled(how, size=size)

@kernel
def outlives(size, is_own):
    return field(Twice(filled(Plus(1.0), size)), filled(Plus(2.0), size), is_own)

entry = by_type({Twice: twice, Plus: plus})
"""
CHECKS = """
from robust_svar_trial import *
from numba.core.runtime import rtsys
import pytest

for function in (run, filled):
    assert function(Twice(np.arange(3.0)), 3).tolist() == [0, 2, 4]
    assert function(Plus(0.5), 2).tolist() == [0.5, 1.5]
assert [each.tolist() for each in outlives(2, True) + outlives(2, False)] == [[1, 2]] * 3 + [[2, 3]]
counts = rtsys.get_allocation_stats()
assert counts.mi_alloc == counts.mi_free > 0
with pytest.raises(ValueError, match="negative size"):
    run(Plus(0.5), -1)
"""


def test_parts_link_into_cached_kernels_and_only_the_first_run_says_so(tmp_path):
    (tmp_path / "robust_svar_trial.py").write_text(PROGRAM)  # only the package's own kernels are announced
    (tmp_path / "checks.py").write_text(CHECKS)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_NRT_STATS": "1"}
    for announcements in (1, 0):
        command = [sys.executable, tmp_path / "checks.py"]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stderr
        assert run.stderr.count("Compiling numerical kernels") == announcements
