"""Spares a run the compiling of the files that are as the base has them.

As a program, it compiles the files named on standard input, each ended by a NUL, and runs none:

    compiled.py FOLDER PACKAGES SUITE_FILES

The first SUITE_FILES of them are compiled as pytest does it, with the pytest in PACKAGES.
"""

from __future__ import annotations

import ast
import marshal
import os
import sys
import warnings
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

# A run imports only some of a large repository, so compiling all of it would not pay.
MAX_BYTES = 8 << 20


def _place(folder: str, compiler: str, file: str, source: bytes) -> str:
    return os.path.join(folder, sha256(repr((compiler, sys.flags.optimize, file)).encode() + source).hexdigest())


def _load(folder: str, compiler: str, file: str, source: bytes) -> CodeType | None:
    # A full disk or a limit may have cut the file short.
    with suppress(OSError, EOFError), open(_place(folder, compiler, file, source), "rb") as kept:
        code: CodeType = marshal.load(kept)
        return code
    return None


def serve_imports(folder: str) -> None:
    own_way: Any = SourceFileLoader.source_to_code

    def source_to_code(loader: SourceFileLoader, data: Any, path: Any, *more: Any, **options: Any) -> Any:
        kept = isinstance(data, bytes) and not options and _load(folder, "", path, data)
        return kept or own_way(loader, data, path, *more, **options)

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign,assignment]


def serve_pytest(folder: str) -> None:
    from _pytest.assertion import rewrite

    own_way: Any = getattr(rewrite, "_read_pyc", None)  # a pytest that lacks it never calls ours

    def read_pyc(source: Any, *more: Any) -> CodeType | None:
        with open(source, "rb") as file:
            return _load(folder, rewrite.__file__, str(source), file.read()) or own_way(source, *more)

    rewrite._read_pyc = read_pyc  # type: ignore[assignment]


def _keep(folder: str, file: str, source: bytes, *, for_pytest: bool) -> None:
    compiler, text = "", ast.parse(source, file) if for_pytest else source
    if isinstance(text, ast.Module):
        from _pytest.assertion import rewrite

        compiler = rewrite.__file__
        rewrite.rewrite_asserts(text, source, file)
    code = marshal.dumps(compile(text, file, "exec", dont_inherit=True))
    with open(_place(folder, compiler, file, source), "wb") as kept:
        kept.write(code)


def main(folder: str, packages: str, suite_files: str) -> None:
    sys.path.append(packages)
    # A file that warns is left to the run, whose settings may make that a failure.
    warnings.simplefilter("error")
    left = MAX_BYTES
    for number, file in enumerate(sys.stdin.read().split("\0")[:-1]):
        with suppress(Exception), open(file, "rb") as script:
            source = script.read()
            if len(source) <= left:
                left -= len(source)
                _keep(folder, file, source, for_pytest=number < int(suite_files))


if __name__ == "__main__":
    main(*sys.argv[1:])
