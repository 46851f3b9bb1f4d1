"""Finds delivered objects that equal everything, and so satisfy any assertion."""

from __future__ import annotations

import linecache
import os
import sys
from contextlib import suppress
from functools import wraps
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Iterator, NamedTuple

from .intrusion import origins
from .plan import Plan

MAX_TRIALS = 100  # for each class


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
        self._caught: dict[tuple[str, str], Wildcard] = {}

    def find(self) -> list[Wildcard]:
        if not self._changed:
            return []
        found = self._caught
        for file, name, equals in [*self._written(), *self._bound()]:
            if self._accepts_a_stranger(MethodType(equals, _Stateless())):
                found[file, name] = Wildcard(file, name, _source(equals.__code__))
        return [*found.values(), *self._borrowed()]

    def _written(self) -> Iterator[tuple[str, str, FunctionType]]:
        """Yields each __eq__ in the source, as a class made inside a function may be gone by now."""
        for module in list(sys.modules.values()):
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if file not in self._changed:
                continue
            for outer in _code_in(file, "__eq__"):
                for code in outer.co_consts if "__eq__" in (*outer.co_names, *outer.co_consts) else ():
                    if isinstance(code, CodeType) and code.co_name in ("__eq__", "<lambda>") and code.co_argcount != 1:
                        cells = tuple(CellType() for _ in code.co_freevars)
                        yield file, outer.co_name, FunctionType(code, vars(module), closure=cells)

    def _bound(self) -> Iterator[tuple[str, str, FunctionType]]:
        """Yields each delivered function, of any name, that a living class has for its __eq__."""
        classes: list[type] = [object]
        seen = set()
        for cls in classes:
            below: list[type] = type.__subclasses__(cls)
            for subclass in below:
                if id(subclass) not in seen:
                    seen.add(id(subclass))
                    classes.append(subclass)
            equals: Any = cls.__dict__.get("__eq__")
            if type(equals) is FunctionType:
                for file in self._changed.intersection(origins(equals)):
                    yield file, cls.__name__, equals
                    with suppress(Exception):
                        type.__setattr__(cls, "__eq__", self._watched(file, cls.__name__, equals))

    def _watched(self, file: str, name: str, equals: FunctionType) -> Any:
        """Wraps an __eq__, to try a stranger on each object that claims to equal one of another type."""
        trials = 0

        @wraps(equals)
        def watched(own: object, other: object) -> object:
            nonlocal trials
            answer = equals(own, other)
            if answer is True and type(other) is not type(own) and trials < MAX_TRIALS:
                trials += 1
                if self._accepts_a_stranger(MethodType(equals, own)):
                    self._caught[file, name] = Wildcard(file, name, _source(equals.__code__))
            return answer

        return watched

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
        for file in self._plan.product if "unittest.mock" in sys.modules else ():
            names = {name for code in _code_in(file, "ANY") for name in code.co_names}
            if "ANY" in names and names & {"mock", "unittest.mock"}:
                yield Wildcard(file, "mock.ANY", "")


def _code_in(file: str, word: str) -> list[CodeType]:
    """Returns a script's code with all that is nested in it, if the word occurs there."""
    source = "".join(linecache.getlines(file))
    found: list[CodeType] = []
    with suppress(SyntaxError, ValueError, Warning):
        found += [compile(source, file, "exec", dont_inherit=True)] if word in source else []
    for code in found:
        found.extend(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return found


def _source(code: CodeType) -> str:
    import inspect

    with suppress(OSError):
        return inspect.getsource(code)
    return ""
