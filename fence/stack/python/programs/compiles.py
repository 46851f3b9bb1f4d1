"""Compiles the scripts named on standard input, each ended by a NUL, and runs none."""

from __future__ import annotations

import sys
import traceback
from pathlib import Path


def compiles(name: str) -> bool:
    try:
        compile(Path(name).read_bytes(), name, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError, RecursionError):
        traceback.print_exc(limit=0)
        return False
    return True


if __name__ == "__main__":
    broken = [name for name in sys.stdin.read().split("\0")[:-1] if not compiles(name)]
    sys.exit(1 if broken else 0)
