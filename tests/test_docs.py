"""Every example in the manual and every lesson runs, and the manual builds."""

import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]
LESSONS = sorted(path for path in ROOT.glob("problems/*.py") if path.stem not in ("__init__", "notebook"))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_page_runs_from_top_to_bottom(page, monkeypatch):
    text, script = page.read_text("utf-8"), ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)  # where pickle looks for the page's classes
    for block in BLOCK.finditer(text):
        lines_before = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback gives the page's line
        exec(compile(lines_before + block[1], page, "exec"), vars(script))


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_a_lesson_runs_and_is_listed(lesson, capsys):
    runpy.run_path(str(lesson), run_name="__main__")
    printed = capsys.readouterr().out
    assert printed
    assert not re.search(r"\bnan\b", printed)
    assert f"`{lesson.name}`" in (ROOT / "docs" / "lessons.md").read_text("utf-8")


def test_the_notebook_runs():
    pytest.importorskip("marimo")
    from problems.notebook import app

    _, defined = app.run()
    assert defined["errors"].min() < defined["errors"][[0, -1]].min()  # the best lam lies inside the slider


def test_the_site_builds_with_every_page_and_no_broken_link(tmp_path):
    pytest.importorskip("mkdocstrings")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", str(tmp_path / "site")]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
