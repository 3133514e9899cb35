"""Set up a virtual environment in .venv if there is none, and run the demo or the checks in it.

python3 run.py demo     fit the bundled US macro data
python3 run.py check    ruff, the layer order, mypy and the tests; more arguments go to pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def call(program: str, *arguments: str, **variables: str) -> None:
    finished = subprocess.run([PROGRAMS / program, *arguments], cwd=ROOT, env=os.environ | variables)
    if finished.returncode:
        sys.exit(finished.returncode)


def install(target: str) -> None:
    """Install once for each version of pyproject.toml."""
    stamp = ENVIRONMENT / hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + target.encode()).hexdigest()
    if stamp.exists():
        return
    print(f"Installing into {ENVIRONMENT}; this takes a minute or two.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True)
    call("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", target)
    stamp.touch()


def main(task: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036  # this script runs before pip could say so
        sys.exit("robust_svar needs Python 3.11 or newer.")
    if task == "demo":
        install(".")
        call("robust-svar", "demo", *arguments)
    elif task == "check":
        install(".[test]")
        call("ruff", "check")
        call("ruff", "format", "--check")
        call("lint-imports", "--no-cache")
        call("mypy")
        workers = str(min(os.cpu_count() or 1, 4))
        call("pytest", "-q", "-n", workers, "--dist", "worksteal", *arguments, OMP_NUM_THREADS="1")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
