"""Runs tests on order, each time in a fork of one pytest that has loaded nothing of the project's.

These runs only show whether a test fails. They stop at the first that does, and vouch for nothing.
"""

from __future__ import annotations

import base64
import contextlib
import gc
import glob
import importlib
import json
import os
import sys
from typing import Any, NamedTuple

import pytest

from . import under_pytest
from .report import Witness
from .under_pytest import Plugin, Wrapper

# pytest imports these only once it has read the project's conftest.py.
LATE_IMPORTS = ("pdb", "faulthandler", "_pytest._argcomplete", "unittest")


class Order(NamedTuple):
    key: str
    only: list[str]
    write: dict[str, str]  # files to replace first, in base64


def run(witness: Witness) -> int:
    return under_pytest.run(witness, Forks(witness))


class Forks(Plugin):
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Wrapper:
        for name in LATE_IMPORTS:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        order = self._await_order()
        self._witness.begin(order.key, order.only)
        files = {os.path.normpath(os.path.join(self._witness.plan.root, name.partition("::")[0])) for name in order.only}
        self._unwanted = set(self._witness.plan.files) - files
        yield from super().pytest_load_initial_conftests(early_config, args)

    def _await_order(self) -> Order:
        """Returns only in a fork."""
        gc.freeze()
        fresh = _surroundings()
        for line in sys.stdin:
            order = Order(**json.loads(line))
            for file, text in order.write.items():
                _replace(file, base64.b64decode(text))
            fork = os.fork()
            if fork == 0:
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                return order
            os.waitpid(fork, 0)
            if _surroundings() != fresh:
                break  # the next run gets a sandbox of its own
            self._witness.say_idle()
        os._exit(0)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        neutralising = super().pytest_cmdline_main(config)
        next(neutralising)
        config.option.maxfail, config.option.tbstyle = 1, "native"
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return str(collection_path) in self._unwanted or None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> Wrapper:
        yield from super().pytest_runtestloop(session)
        os._exit(0)

    def _canary(self, session: Any) -> None:
        pass


def _surroundings() -> set[str]:
    """Returns the files and processes that one run could leave to the next. pytest numbers its own folders."""
    folders = ("/tmp/", "/dev/shm/", os.path.expanduser("~/"))
    patterns = ["/proc/[0-9]*"] + [folder + name for folder in folders for name in ("*", ".*")]
    return {path for pattern in patterns for path in glob.glob(pattern) if not path.startswith("/tmp/pytest-of-")}


def _replace(file: str, text: bytes) -> None:
    with open(file, "wb") as script:
        script.write(text)
    # Python tells a stale copy only by its size and the second that it was written in.
    folder, name = os.path.split(file)
    for copy in glob.glob(glob.escape(os.path.join(folder, "__pycache__", name[: -len("py")])) + "*.pyc"):
        os.remove(copy)
