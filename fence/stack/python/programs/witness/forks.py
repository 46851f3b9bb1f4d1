"""Has pytest wait for orders once it has started, and before it loads anything of the project's."""

from __future__ import annotations

import contextlib
import importlib
import os
from typing import Any

import pytest

from . import under_pytest
from .orders import await_order
from .report import Witness
from .under_pytest import Plugin, Wrapper

# pytest imports these only once it has read the project's conftest.py.
LATE_IMPORTS = ("pdb", "faulthandler", "_pytest._argcomplete", "unittest")


def run(witness: Witness) -> int:
    return under_pytest.run(witness, Forks(witness))


class Forks(Plugin):
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Wrapper:
        for name in LATE_IMPORTS:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        # Starting a session is half of a short run. With pytest alone at work, the forks can share that too.
        self._late = not (
            early_config.pluginmanager.list_plugin_distinfo()
            or early_config.known_args_namespace.plugins
            or os.environ.get("PYTEST_PLUGINS")
            or any(file.endswith("/conftest.py") for file in self._witness.plan.suite)
        )
        if not self._late:
            self._await_order()
        yield from super().pytest_load_initial_conftests(early_config, args)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self) -> Wrapper:
        if self._late:
            self._await_order()
        yield

    def _await_order(self) -> None:
        order = await_order(self._witness)
        files = {os.path.normpath(os.path.join(self._witness.plan.root, name.partition("::")[0])) for name in order.only}
        self._unwanted = set(self._witness.plan.files) - files

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        neutralising = super().pytest_cmdline_main(config)
        next(neutralising)
        config.option.maxfail, config.option.tbstyle, config.option.no_header = 1, "native", True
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
