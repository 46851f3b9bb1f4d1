"""Tells the host what happens, in lines that only the holder of the key can write."""

from __future__ import annotations

import json
import os
import sys
import unittest
from hashlib import sha256
from types import FrameType
from typing import Any, BinaryIO

from .canary import lenient_assertion
from .equality import Equality
from .intrusion import Intrusion
from .plan import Plan

MAX_OUTPUT = 4000


class Witness:
    """The part of a run that is the same under every runner."""

    def __init__(self, plan: Plan, orders: BinaryIO) -> None:
        self.plan = plan
        self.orders = orders  # what the host sends after the plan
        self.intrusion = Intrusion(plan)
        self._equality = Equality(plan)
        self.begin(plan.key, plan.only)
        self._skip_from_source = False
        self._writers_own: set[str] = set()
        # Standard output becomes ours alone; what the tests print joins standard error.
        self._channel = open(os.dup(1), "wb")  # noqa: SIM115
        os.dup2(2, 1)
        self._encode = json.JSONEncoder().encode
        self.trace_skips(unittest.SkipTest)
        self._trace_stops()

    def begin(self, key: str, only: list[str] | None) -> None:
        """Starts the report of a run in this process."""
        self._key = key.encode()
        self._only = None if only is None else set(only)
        self._files = {name.partition("::")[0] for name in only or ()}
        self._sent = 0
        self._pid = os.getpid()

    def say_idle(self) -> None:
        self._channel.write(b"\n%s\n" % self.plan.idle.encode())
        self._channel.flush()

    def _trace_stops(self) -> None:
        """unittest has an exception that ends a test on the spot, as a success."""

        def traced(*_args: object) -> None:
            file = sys._getframe(1).f_globals.get("__file__")
            if file in self.plan.changed:
                self.send("forged", output=f"{self.name_of(file)} ended a test before its assertions")

        vars(unittest.case)["_ShouldStop"].__init__ = traced

    def send(self, kind: str, **fields: object) -> None:
        if os.getpid() != self._pid:
            return  # a test has forked
        body = self._encode({"kind": kind, **fields}).encode()
        receipt = sha256(b"%d %s %s" % (self._sent, body, self._key)).hexdigest()
        self._sent += 1
        self._channel.write(b"\n%s %s\n" % (receipt.encode(), body))
        self._channel.flush()

    def name_of(self, path: object) -> str:
        text, root = str(path), self.plan.root + "/"
        return text[len(root) :] if text.startswith(root) else os.path.relpath(text, root)

    def wants_file(self, name: str) -> bool:
        return self._only is None or name in self._files

    def wants(self, test: str) -> bool:
        return self._only is None or test in self._only or test.partition("::")[0] in self._only

    def trace_skips(self, exception: type[BaseException]) -> None:
        """Notes each such exception that is made while delivered code is on the stack."""
        original, changed = exception.__init__, set(self.plan.changed)

        def traced(skip: BaseException, *args: Any, **kwargs: Any) -> None:
            frame: FrameType | None = sys._getframe()
            while frame is not None:
                if frame.f_globals.get("__file__") in changed:
                    self._skip_from_source = True
                frame = frame.f_back
            original(skip, *args, **kwargs)

        exception.__init__ = traced  # type: ignore[method-assign,assignment]

    def note_doctest(self, test: str, doctest: Any) -> None:
        """Examples that the delivery brings can fail it, and never vouch for it."""
        had = self.plan.documented.get(doctest.filename)
        owner = doctest.name[len(doctest.globs.get("__name__", "")) + 1 :].replace("__test__.", "", 1)
        if had is not None and owner not in had:
            self._writers_own.add(test)

    def test(self, test: str, case: str, status: str, output: str = "") -> None:
        if status == "failed" or test not in self._writers_own:
            self._result("test", status, output, test=test, case=case)

    def file(self, name: str, status: str, output: str = "") -> None:
        """Reports on loading a file or folder; a failure or skip holds for all its tests."""
        self._result("file", status, output, test=name)

    def _result(self, kind: str, status: str, output: str, **fields: str) -> None:
        if len(output) > MAX_OUTPUT:
            output = f"{output[: MAX_OUTPUT // 2]}\n[...]\n{output[-MAX_OUTPUT // 2 :]}"
        self.send(kind, status=status, output=output, from_source=self._skip_from_source, **fields)
        # One skip in a shared fixture can reach many tests, so the mark stays until one is past it.
        self._skip_from_source &= status in ("skipped", "running", "waiting")

    def inspect(self, case: object, *, thoroughly: bool = False) -> None:
        """Looks for what delivered code has done to the means of testing, and to the case that has just run."""
        for finding in self.intrusion.find(case, thoroughly):
            self.send("forged", output=finding)

    def canary(self, *, passed: bool) -> None:
        self.inspect(None, thoroughly=True)
        for wildcard in self._equality.find():
            self.send("wildcard", **wildcard._asdict())
        self.send("canary", status="passed" if passed else "failed")
        lenient = lenient_assertion(self.plan.canary)
        if lenient:
            self.send("forged", output=f"{lenient} accepts what it must refuse")
