"""Compilation, which reaches into numba. What depends on a process's history runs in a new process."""

import os
import subprocess
import sys

import pytest

from robust_svar.compiled import by_type
from robust_svar.compiled.fingerprint import fingerprint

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


UNTESTED_RELEASE = "import numba; numba.version_info = numba.version_info._replace(short=(9, 9))\n"
COMPILING = "Compiling numerical kernels"


def run(folder, program, **settings):
    """Standard error of the program, which has its own cache."""
    (folder / "program.py").write_text(program)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "NUMBA_NRT_STATS": "1"} | settings
    command = [sys.executable, "-B", folder / "program.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("start", ["", UNTESTED_RELEASE], ids=["this release", "an untested release"])
def test_parts_link_into_cached_kernels_and_only_the_first_run_says_so(tmp_path, start):
    (tmp_path / "robust_svar_trial.py").write_text(PROGRAM)
    assert [run(tmp_path, start + CHECKS).count(COMPILING) for _ in range(2)] == [1, 0]


def test_trouble_with_the_cache_only_means_compiling_again(tmp_path):
    program = """
import pathlib, shutil, sys
import numba
from robust_svar.compiled import kernel

def double(x):
    return 2 * x

def compiles():
    with numba.core.event.install_recorder("numba:compile") as compilations:
        assert kernel(double)(2) == 4
    return bool(compilations.buffer)

stream, sys.stderr = sys.stderr, None
try:
    assert [compiles(), compiles()] == [True, False]
    folder = pathlib.Path(numba.config.CACHE_DIR)
    [file] = folder.rglob("*.kernel")
    whole = file.read_bytes()
    for damaged in (b"", whole[:-9], whole[:200] + bytes(50) + whole[250:]):
        file.write_bytes(damaged)
        assert [compiles(), compiles()] == [True, False]
    file.unlink(), file.mkdir()  # the write fails
    assert [compiles(), compiles()] == [True, True] and list(file.parent.iterdir()) == [file]
    shutil.rmtree(folder), folder.touch()  # no folder can be made
    assert [compiles(), compiles()] == [True, True]
finally:
    sys.stderr = stream
"""
    run(tmp_path, program)


def test_an_edit_to_anything_that_a_kernel_uses_changes_its_fingerprint():
    def of(helper="x + STEP", step=1, factor=2, unused=0):
        other = {"__name__": "other"}
        exec(f"STEP = {step}\nUNUSED = {unused}\ndef helper(x, factor={factor}): return {helper}", other)
        own = {"__name__": "own", "entry": by_type({tuple: other["helper"]})}
        exec("def main(x): return [entry(x) for _ in range(2)]", own)
        return fingerprint(own["main"])

    assert of() == of(unused=1)
    assert len({of(), of(helper="x - STEP"), of(step=2), of(step=1.0), of(factor=3)}) == 5


def test_bounds_checks_reach_every_part_and_do_not_share_the_cache(tmp_path):
    (tmp_path / "robust_svar_trial.py").write_text(PROGRAM)
    call = "run(Twice(np.arange(9.0)[:2]), 3)"
    run(tmp_path, f"from robust_svar_trial import *; {call}", NUMBA_BOUNDSCHECK="0")
    checked = f"from robust_svar_trial import *; import pytest; pytest.raises(IndexError, lambda: {call})"
    run(tmp_path, checked, NUMBA_BOUNDSCHECK="1")


def test_ctrl_c_is_a_keyboard_interrupt_in_a_compilation_and_in_a_kernel(tmp_path):
    program = """
import signal, threading
import numpy as np, pytest
from numba.core.codegen import CPUCodeLibrary
from robust_svar.compiled import kernel

usual = CPUCodeLibrary._object_compiled_hook.__func__
def hook(cls, module, code):  # LLVM calls this
    if hook.interrupts:
        signal.raise_signal(signal.SIGINT)
    usual(cls, module, code)
hook.interrupts, CPUCodeLibrary._object_compiled_hook = True, classmethod(hook)

@kernel
def slow(count):
    x = 0.5
    for _ in range(count):
        x = np.cos(x)
    return np.full(2, x), np.zeros(2)

pytest.raises(KeyboardInterrupt, slow, 0)
hook.interrupts = False
assert slow(0)[0][0] == 0.5
threading.Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()
with pytest.raises(KeyboardInterrupt):
    while True:
        slow(5_000_000)
"""
    assert "Exception ignored" not in run(tmp_path, program)
