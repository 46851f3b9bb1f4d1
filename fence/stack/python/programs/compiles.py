"""Compiles the scripts named on standard input, each ended by a NUL, and runs none.

A file with no extension is a script if its first line says so.
"""

from __future__ import annotations

import re
import sys
import traceback
from pathlib import Path


def is_script(file: Path) -> bool:
    return file.suffix == ".py" or (file.is_file() and re.match(rb"#!.*\bpython", file.read_bytes()) is not None)


def compiles(name: str) -> bool:
    try:
        compile(Path(name).read_bytes(), name, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError, RecursionError):
        traceback.print_exc(limit=0)
        return False
    return True


if __name__ == "__main__":
    broken = [name for name in sys.stdin.read().split("\0")[:-1] if is_script(Path(name)) and not compiles(name)]
    sys.exit(1 if broken else 0)
