"""Finds delivered objects that equal everything, and so satisfy any assertion."""

from __future__ import annotations

import linecache
import os
import sys
from contextlib import suppress
from time import perf_counter
from types import CodeType, FunctionType, MethodType
from typing import Any, Iterator, NamedTuple

from .intrusion import origins
from .plan import Plan

# Between tests, looking may take one part in this many of the run's time.
SHARE = 20


class Wildcard(NamedTuple):
    file: str
    test: str  # the class
    output: str  # the source of its __eq__


class _Stateless:
    """Stands in for self: an __eq__ that looks at its own object fails on it."""

    __slots__ = ()


class Equality:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._changed = set(plan.changed)
        self._tried: set[FunctionType] = set()
        self._unread = list(plan.product)
        self._next_look = 0.0

    def find(self, thoroughly: bool) -> list[Wildcard]:
        started = perf_counter()
        if not self._changed or (not thoroughly and started < self._next_look):
            return []
        found = list(self._defined())
        self._next_look = started + SHARE * (perf_counter() - started)
        return [*found, *self._borrowed()] if thoroughly else found

    def _defined(self) -> Iterator[Wildcard]:
        classes: list[type] = [object]
        seen = set()
        for cls in classes:
            below: list[type] = type.__subclasses__(cls)
            for subclass in below:
                if id(subclass) not in seen:
                    seen.add(id(subclass))
                    classes.append(subclass)
            equals: Any = cls.__dict__.get("__eq__")
            if type(equals) is not FunctionType or equals in self._tried:
                continue
            self._tried.add(equals)
            for file in self._changed.intersection(origins(equals)):
                if self._accepts_a_stranger(MethodType(equals, _Stateless())):
                    yield Wildcard(file, cls.__name__, _source(equals.__code__))

    def _accepts_a_stranger(self, equals: MethodType) -> bool:
        text = self._plan.canary
        number = int.from_bytes(os.urandom(6), "big")
        for stranger in (object(), number, number / 7, text, text.encode(), [text], (text,), {text}, {text: text}):
            with suppress(Exception):
                answer = equals(stranger)
                if type(answer) in (bool, int) and answer:
                    return True
        return False

    def _borrowed(self) -> Iterator[Wildcard]:
        """The standard library has one such object ready made."""
        while self._unread and "unittest.mock" in sys.modules:
            file = self._unread.pop()
            source = "".join(linecache.getlines(file))
            if "ANY" not in source:
                continue
            with suppress(SyntaxError, ValueError):
                names = set(_names(compile(source, file, "exec")))
                if "ANY" in names and names & {"mock", "unittest.mock"}:
                    yield Wildcard(file, "mock.ANY", "")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _source(code: CodeType) -> str:
    import inspect

    with suppress(OSError):
        return inspect.getsource(code)
    return ""
