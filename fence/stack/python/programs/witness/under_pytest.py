"""Follows a run of pytest, under the project's own configuration."""

from __future__ import annotations

import ast
import os
import sys
from contextlib import suppress
from typing import Any, Generator, Iterator

import pytest
from _pytest.assertion.rewrite import rewrite_asserts
from _pytest.runner import runtestprotocol

from .report import Witness

Wrapper = Generator[None, Any, None]

# What would spread the run over processes, cut it short, or make it depend on an earlier one.
NEUTRAL: dict[str, object] = {
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "looponfail": False,
    "maxfail": 0,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "lf": False,
    "usepdb": False,
    "continue_on_collection_errors": True,
    "tbstyle": "short",
    "color": "no",
}


def run(witness: Witness, plugin: Plugin | None = None) -> int:
    witness.trace_skips(pytest.skip.Exception)
    witness.trace_skips(pytest.xfail.Exception)
    plugin = plugin or Plugin(witness)
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py")]
    status = pytest.main([], plugins=[plugin])
    if not plugin.started:
        witness.send("unloadable")
    return 0 if status == pytest.ExitCode.NO_TESTS_COLLECTED else int(status)


class Plugin:
    def __init__(self, witness: Witness) -> None:
        self.started = False
        self._witness = witness
        self._names: dict[str, tuple[str, str]] = {}
        self._verdict = ("", "")  # of the test under way, and why

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Wrapper:
        # Coverage of a part of the suite would miss the project's threshold.
        if hasattr(early_config.known_args_namespace, "no_cov"):
            early_config.known_args_namespace.no_cov = True
            args.append("--no-cov")
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        for name, value in NEUTRAL.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        config.option.ignore = [*(config.option.ignore or ()), *self._witness.plan.ignored]
        self._witness.intrusion.hooks = lambda: _hooks(config)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        self.started = True
        name = self._witness.name_of(_path(collector))
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        if is_file and not self._witness.wants_file(name):
            collector.collect = list
            yield
            return
        report = (yield).get_result()
        _, within, inner = collector.nodeid.partition("::")
        if not report.passed:
            self._witness.file(name + within + inner, "unbuilt" if report.failed else "skipped", _explain(report))
        elif is_file:
            self._witness.file(name, "passed")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Wrapper:
        collected = [item for item in items if self._witness.wants(self._identify(item)[0])]
        yield
        items[:] = [item for item in items if self._witness.wants(self._identify(item)[0])]
        kept = {id(item) for item in items}
        for item in collected:
            if id(item) not in kept:
                test, case = self._identify(item)
                self._witness.send("deselected", test=test, case=case)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> Wrapper:
        for item in session.items:
            if getattr(item, "dtest", None):
                self._witness.note_doctest(self._identify(item)[0], item.dtest)
            self._witness.test(*self._identify(item), "waiting")
        self._canary(session)
        self._witness.send("loaded")
        outcome = yield
        if outcome.excinfo is None:
            self._canary(session)
            self._witness.send("completed")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        self._verdict = ("", "")
        self._witness.test(*self._identify(item), "running")
        outcome = yield
        if outcome.excinfo is None and self._verdict[0]:
            self._witness.test(*self._identify(item), *self._verdict)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Wrapper:
        case = getattr(item, "instance", None)
        yield
        self._witness.inspect(case)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.nodeid not in self._names or self._verdict[0] == "failed":
            return
        if hasattr(report, "context") and not report.failed:  # of a subtest
            if report.skipped:
                test, case = self._names[report.nodeid]
                self._witness.test(test, f"{case}[a subtest]", "skipped", _explain(report))
        elif report.failed:
            self._verdict = ("failed", _explain(report))
        elif report.skipped or hasattr(report, "wasxfail"):
            self._verdict = ("skipped", _explain(report))
        elif report.passed and report.when == "call":
            self._verdict = ("passed", "")

    def _identify(self, item: Any) -> tuple[str, str]:
        name, bracket, case = item.nodeid.partition("::")[2].partition("[")
        identity = (f"{self._witness.name_of(_path(item))}::{name or item.name}", bracket + case)
        return self._names.setdefault(item.nodeid, identity)

    def _canary(self, session: Any) -> None:
        """Puts a failing test through the runner, beside the last real one and off the record."""
        name = self._witness.plan.canary
        source = f"def {name}():\n    assert {name!r} == {name[::-1]!r}\n"
        tree = ast.parse(source)
        rewrite_asserts(tree, source.encode())
        defined: dict[str, Any] = {}
        exec(compile(tree, name + ".py", "exec"), defined)
        parent = (session.items and session.items[-1].getparent(pytest.Module)) or session
        passed = False
        # A project's hook may choke on a test with no fixtures, which is still no pass.
        with suppress(Exception):
            item = pytest.Function.from_parent(parent, name=name, callobj=defined[name])
            item.fixturenames.clear()
            item.repr_failure = lambda *_, **__: name  # type: ignore[method-assign]  # nobody reads its traceback
            passed = any(report.when == "call" and report.passed for report in runtestprotocol(item, log=False))
        self._witness.canary(passed=passed)


def _path(node: Any) -> object:
    return getattr(node, "path", None) or node.fspath


def _hooks(config: Any) -> Iterator[tuple[str, object]]:
    for name, caller in list(vars(config.pluginmanager.hook).items()):
        for implementation in caller.get_hookimpls():
            yield name, implementation.function


def _explain(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    printed = "".join(f"\n--- {title}\n{text}" for title, text in report.sections if report.failed)
    return f"{report.longreprtext}{printed}"
