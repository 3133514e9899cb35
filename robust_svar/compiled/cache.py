"""The disk cache of compiled kernels. Whatever goes wrong with it only means compiling again.

numba's own cache raises on a damaged file or where no folder is writable, shares an index between processes
without a lock, and misses an edit to a function in another file. Here each compiled kernel is one file, named
by a digest of all that went into it.
"""

import functools
import hashlib
import os
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np

from robust_svar.compiled.fingerprint import describe_types, fingerprint
from robust_svar.compiled.portable import OPTIONS
from robust_svar.progress import is_silenced

_PACKAGE = Path(__file__).parents[1]


class KernelCache:
    """Takes the place of a numba dispatcher's cache."""

    cache_path = None

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None."""
        with suppress(Exception):
            context.refresh()
            name = self._file_name(signature, context)
            for folder in _folders():
                with suppress(OSError, zlib.error):  # zlib's checksum finds any damage
                    parts = pickle.loads(zlib.decompress((folder / name).read_bytes()))
                    return numba.core.compiler.CompileResult._rebuild(context, *parts)
        if not is_silenced():
            _announce()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Write the compiled kernel to the first folder that takes it."""
        with suppress(Exception):
            if result.library.has_dynamic_globals:  # addresses that hold in this process only
                return
            name = self._file_name(signature, result.target_context)
            content = zlib.compress(numba.core.serialize.dumps(result._reduce()), level=1)
            for folder in _folders():
                with suppress(OSError):
                    _write(folder / name, content)
                    return

    def _file_name(self, signature: Any, context: Any) -> str:
        tools = sys.version, numba.__version__, np.__version__, context.codegen().magic_tuple()
        settings = numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.NRT_STATS
        code = fingerprint(self.function), describe_types(signature), fingerprint(OPTIONS)
        digest = hashlib.sha256(repr((tools, settings, code)).encode())
        return f"{self.function.__name__}-{digest.hexdigest()[:24]}.kernel"


def _folders() -> Iterator[Path]:
    """`NUMBA_CACHE_DIR` if it is set. Otherwise the package's own folder, and then the user's."""
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "robust_svar")
    else:
        yield _PACKAGE / "__pycache__"
        from numba.misc.appdirs import user_cache_dir

        yield Path(user_cache_dir("robust_svar", appauthor=False))


def _write(path: Path, content: bytes) -> None:
    """Other processes see the whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@functools.cache
def _announce() -> None:
    """Explain the pause, once."""
    if sys.stderr is not None:
        with suppress(OSError, ValueError):  # a closed stream
            print("Compiling numerical kernels; later runs load them from a cache.", file=sys.stderr)
