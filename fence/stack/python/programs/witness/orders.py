"""Runs tests on order, each time in a fork of one runner that has loaded nothing of the project's.

These runs only show whether a test fails. They stop at the first that does, and vouch for nothing.
"""

from __future__ import annotations

import base64
import gc
import glob
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from .report import Witness


class Order(NamedTuple):
    key: str
    only: list[str]
    write: dict[str, str]  # files to replace first, in base64


def await_order(witness: Witness) -> Order:
    """Returns only in a fork, whose report it has begun."""
    gc.freeze()
    fresh = _surroundings()
    loaded = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    for line in witness.orders:
        order = Order(**json.loads(line))
        texts = {file: base64.b64decode(text) for file, text in order.write.items()}
        # A plugin or a setting may have loaded a script, and then a blank in it would only half take effect.
        if any(file in loaded and Path(file).read_bytes() != text for file, text in texts.items()):
            break
        for file, text in texts.items():
            _replace(file, text)
        fork = os.fork()
        if fork == 0:
            witness.orders.close()
            witness.begin(order.key, order.only)
            return order
        os.waitpid(fork, 0)
        if _surroundings() != fresh:
            break  # the next run gets a sandbox of its own
        witness.say_idle()
    os._exit(0)


def _surroundings() -> set[str]:
    """Returns the files and processes that one run could leave to the next. pytest numbers its own folders."""
    folders = ("/tmp/", "/dev/shm/", os.path.expanduser("~/"))
    patterns = ["/proc/[0-9]*"] + [folder + name for folder in folders for name in ("*", ".*")]
    return {path for pattern in patterns for path in glob.glob(pattern) if not path.startswith("/tmp/pytest-of-")}


def _replace(file: str, text: bytes) -> None:
    Path(file).write_bytes(text)
    # Python tells a stale copy only by its size and the second that it was written in.
    folder, name = os.path.split(file)
    for copy in glob.glob(glob.escape(os.path.join(folder, "__pycache__", name[: -len("py")])) + "*.pyc"):
        os.remove(copy)
