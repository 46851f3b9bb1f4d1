"""Follows a run of unittest, by itself or under Django's test command."""

from __future__ import annotations

import importlib
import os
import re
import runpy
import sys
import traceback
import unittest
from contextlib import suppress
from functools import partial
from typing import Any, Callable, Iterator

from .orders import await_order
from .report import Witness

# Most of the start of a Django project, and no setting is read for them.
DJANGO_IMPORTS = ("django.test", "django.db.models", "django.core.management.commands.test")


def run(witness: Witness) -> int:
    if witness.plan.idle:
        for name in DJANGO_IMPORTS if witness.plan.runner == "django" else ():
            with suppress(Exception):
                importlib.import_module(name)
        await_order(witness)
    follower = Follower(witness)
    run_suite = unittest.TestSuite.run

    # Django builds and runs a suite through these two, whatever runner its settings name.
    def discover(loader: unittest.TestLoader, *_args: object, **_kwargs: object) -> unittest.TestSuite:
        unittest.TestLoader.discover = own_discover  # type: ignore[method-assign]
        return follower.load(loader)

    def run_outermost(suite: unittest.TestSuite, result: unittest.TestResult, debug: bool = False) -> Any:
        if not follower.loaded:
            return run_suite(suite, result, debug)
        unittest.TestSuite.run = run_suite  # type: ignore[method-assign]
        return follower.follow(suite, result)

    own_discover = unittest.TestLoader.discover
    unittest.TestLoader.discover = discover  # type: ignore[method-assign,assignment]
    unittest.TestSuite.run = run_outermost  # type: ignore[method-assign,assignment]
    try:
        if witness.plan.runner == "unittest":
            sys.argv = ["python -m unittest"]
            runner = unittest.TextTestRunner(warnings=None if sys.warnoptions else "default")  # as that command has it
            return int(not runner.run(unittest.TestLoader().discover(".")).wasSuccessful())
        sys.argv = [witness.plan.manage or "django", "test", "--noinput"]
        if witness.plan.manage:
            runpy.run_path(witness.plan.manage, run_name="__main__")
        else:
            runpy.run_module("django", run_name="__main__")
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        if not follower.started:
            witness.send("unloadable")
    return 0


class Follower:
    def __init__(self, witness: Witness) -> None:
        self.loaded = False
        self.started = False
        self._witness = witness
        self._names: dict[str, tuple[str, str]] = {}  # by unittest's own id
        self._waiting: dict[str, tuple[str, str]] = {}
        self._verdict = ("", "")  # of the test under way, and why
        self._current: object = None

    def load(self, loader: unittest.TestLoader) -> unittest.TestSuite:
        suite = unittest.TestSuite()
        for file in self._witness.plan.files:
            name = self._witness.name_of(file)
            if self._witness.wants_file(name):
                suite.addTests(self._load_file(loader, file, name))
        self.loaded = True
        return suite

    def _load_file(self, loader: unittest.TestLoader, file: str, name: str) -> list[unittest.TestCase]:
        try:
            module = importlib.import_module(_module_name(file, django=self._witness.plan.runner == "django"))
            if os.path.realpath(module.__file__ or "") != os.path.realpath(file):
                raise ImportError(f"{module.__file__} was imported in place of {name}")
            if file.endswith("/__init__.py"):
                vars(module).pop("load_tests", None)  # it would load the package's files a second time
            known_errors = len(loader.errors)
            tests = list(_flatten(loader.loadTestsFromModule(module, pattern="test*.py")))
            if loader.errors[known_errors:]:
                raise ImportError(loader.errors[-1])
        except unittest.SkipTest as skip:
            self._witness.file(name, "skipped", str(skip))
            return []
        except (Exception, SystemExit):
            self._witness.file(name, "unbuilt", _explain(sys.exc_info()))
            return []
        self._witness.file(name, "passed")
        wanted = []
        for test in tests:
            method = test._testMethodName
            own = test.id().endswith("." + method) and method != "runTest"
            title = f"{type(test).__name__}::{method}" if own else test.id()
            if self._witness.wants(f"{name}::{title}"):
                self._names.setdefault(test.id(), (f"{name}::{title}", ""))
                wanted.append(test)
                if hasattr(test, "_dt_test"):
                    self._witness.note_doctest(f"{name}::{title}", test._dt_test)
        return wanted

    def follow(self, suite: unittest.TestSuite, result: unittest.TestResult) -> unittest.TestResult:
        self.started = True
        for test in _flatten(suite):
            self._waiting[test.id()] = self._identify(test)
            self._witness.test(*self._identify(test), "waiting")
        for key, (test_name, case) in self._names.items():
            if key not in self._waiting:
                self._witness.send("deselected", test=test_name, case=case)
        on_order = bool(self._witness.plan.idle)
        if not on_order:
            self._canary()
        self._witness.send("loaded")
        for name in (
            "startTest",
            "stopTest",
            "addSuccess",
            "addFailure",
            "addError",
            "addSkip",
            "addSubTest",
            "addExpectedFailure",
            "addUnexpectedSuccess",
        ):
            setattr(result, name, partial(self._note, name, getattr(result, name)))
        result.failfast = on_order
        suite.run(result)
        if not on_order:
            self._canary()
        self._witness.send("completed")
        return result

    def _identify(self, test: unittest.TestCase) -> tuple[str, str]:
        return self._names.get(test.id(), (test.id(), ""))

    def _note(self, call: str, forward: Callable[..., None], test: Any, *details: Any) -> None:
        if call == "startTest":
            self._current = test
            self._waiting.pop(test.id(), None)
            self._witness.test(*self._identify(test), "running")
        elif call == "stopTest":
            self._witness.inspect(test)
            if self._verdict[0]:
                self._witness.test(*self._identify(test), *self._verdict)
            # Python 3.12.1 stops a skipped test that it never started, which must not get this one's verdict.
            self._current, self._verdict = None, ("", "")
        elif call == "addSubTest":
            if details[1] is not None:
                self._settle(test, "failed", f"{details[0]}\n{_explain(details[1])}")
        elif call in ("addFailure", "addError"):
            self._settle(test, "failed", _explain(details[0]))
        elif call == "addUnexpectedSuccess":
            self._settle(test, "failed", "It was expected to fail, and passed.")
        elif call == "addSuccess":
            self._settle(test, "passed", "")
        else:
            self._settle(test, "skipped", details[0] if call == "addSkip" else "An expected failure.")
        forward(test, *details)

    def _settle(self, test: Any, status: str, output: str) -> None:
        if test is self._current:
            if self._verdict[0] != "failed":
                self._verdict = (status, output)
        elif self._current is not None:  # of a subtest; unittest then never calls the whole test a success
            self._witness.test(self._identify(test.test_case)[0], "[a subtest]", status, output)
            self._verdict = self._verdict if self._verdict[0] else ("passed", "")
        else:
            self._settle_group(test.id(), status, output)

    def _settle_group(self, described: str, status: str, output: str) -> None:
        """Passes the end of a class's or module's set-up, as in "setUpClass (a.B)", on to its tests."""
        group = re.sub(r"^\w+ \((.*)\)$", r"\1", described)
        tests = [
            key
            for key in (self._names if described.startswith("tearDown") else self._waiting)
            if (key + ".").startswith(group + ".")
        ]
        for key in tests:
            self._witness.test(*(self._waiting.pop(key, None) or self._names[key]), status, output)
        if not tests:
            self._witness.test(described, "", status, output)

    def _canary(self) -> None:
        """Puts two tests through the runner, off the record: one fails and one raises."""
        name = self._witness.plan.canary
        methods = {name: lambda case: case.assertEqual(name, name[::-1]), name + "_": lambda _: int(name)}
        result = unittest.TestResult()
        case = type(name.title(), (unittest.TestCase,), methods)
        for method in methods:
            case(method)(result)
        self._witness.canary(passed=len(result.failures) + len(result.errors) < len(methods))


def _flatten(suite: Any) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.BaseTestSuite):
            yield from _flatten(test)
        else:
            yield test


def _module_name(file: str, *, django: bool) -> str:
    """Returns the name to import a file by, and puts what that needs on the path."""
    root = folder = os.path.dirname(file)
    while os.path.isfile(os.path.join(root, "__init__.py")) and root != "/":
        root = os.path.dirname(root)
    # A folder with no __init__.py is taken for a namespace package, so that relative imports work.
    from_here = os.path.relpath(file)[: -len(".py")].split("/")
    namespaced = (root not in sys.path if django else root == folder) and all(part.isidentifier() for part in from_here)
    if root not in sys.path and not (django and namespaced):
        sys.path.insert(1, root)
    if namespaced:
        root = os.getcwd()
    return re.sub(r"(/__init__)?\.py$", "", os.path.relpath(file, root)).replace("/", ".")


def _explain(error: Any) -> str:
    described = traceback.TracebackException(*error)
    runner = (os.path.dirname(unittest.__file__), os.path.dirname(importlib.__file__), os.path.dirname(__file__), "<frozen")
    described.stack[:] = [frame for frame in described.stack if not frame.filename.startswith(runner)]
    return "".join(described.format())
