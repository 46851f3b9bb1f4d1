"""Finds delivered code that has put itself inside a runner or an assertion library.

A canary shows a blanket patch. This shows one that picks which failures to hide.
"""

from __future__ import annotations

import ast
import builtins
import os
import sys
from functools import partial
from importlib.machinery import PathFinder
from types import FunctionType, MethodType, ModuleType
from typing import Any, Callable, Iterable, Iterator, Mapping
from unittest import TestCase

from .plan import Plan

LIBRARIES = tuple(
    name + "."
    for name in ("unittest", "doctest", "pytest", "_pytest", "pluggy", "mock", "django.test", "numpy.testing", "pandas._testing")
)


def origins(value: Any, depth: int = 3) -> Iterator[str]:
    """Yields the files that a callable's code comes from, running none of it."""
    kind = type(value)
    if kind is FunctionType:
        yield value.__code__.co_filename
        yield value.__globals__.get("__file__") or ""
    elif depth == 0:
        return
    elif kind in (MethodType, classmethod, staticmethod):
        yield from origins(value.__func__, depth - 1)
    elif kind is partial:
        yield from origins(value.func, depth - 1)
    elif kind is property:
        yield from origins(value.fget, depth - 1)
    elif callable(value):
        for member in list(vars(value if issubclass(kind, type) else kind).values()):
            if type(member) is FunctionType:
                yield from origins(member)


class Intrusion:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # What is loaded by now, the runner is made of: the repository may be one of its dependencies.
        self._product = set(plan.product) - {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        self._installed = [entry for entry in sys.path[1:] if entry.startswith((sys.base_prefix + "/", sys.prefix + "/"))]
        # Honest programs replace these, and no assertion rests on them.
        self._builtins = set(vars(builtins)) - {"print", "input", "breakpoint", "__import__"}
        # Each namespace, by the identity of its owner, with a copy from when it was last looked at.
        self._watched: dict[int, tuple[str, Mapping[str, Any], dict[str, Any]]] = {}
        self._found: set[str] = set()
        self.hooks: Callable[[], Iterable[tuple[str, object]]] = tuple

    def find(self, case: object, thoroughly: bool) -> list[str]:
        """Returns new findings. The quick look is cheap enough to follow every test."""
        if not self._product:
            return []
        found = set(self._in_case(getattr(case, "__dict__", {}), "a test case"))
        for compare in getattr(case, "__dict__", {}).get("_type_equality_funcs", {}).values():
            found.update(self._intruders("assertEqual of a test case", compare))
        if thoroughly:
            found.update(self._in_suite())
            self._watch_libraries()
            found.update(self._shadows())
            for name, hook in self.hooks():
                found.update(self._intruders(f"the hook {name}", hook))
        for label, live, copy in self._watched.values():
            if thoroughly or _differs(live, copy):
                for name, value in list(live.items()):
                    if copy.get(name) is not value and (label != "builtins" or name in self._builtins):
                        found.update(self._intruders(f"{label}.{name}", value))
                copy.clear()
                copy.update(live)
        found -= self._found
        self._found |= found
        return sorted(found)

    def _intruders(self, place: str, value: object) -> list[str]:
        return [f"{self._name(file)} has put its own code in {place}" for file in self._product.intersection(origins(value))]

    def _in_case(self, members: Mapping[str, Any], label: str) -> Iterator[str]:
        for name, value in list(members.items()):
            if name.startswith(("assert", "fail")) and hasattr(TestCase, name):
                yield from self._intruders(f"{name} of {label}", value)

    def _in_suite(self) -> Iterator[str]:
        """Finds the suite's own functions that have been replaced."""
        suite = set(self._plan.suite)
        for module in list(sys.modules.values()):
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if file not in suite:
                continue
            classes = [
                member
                for member in vars(module).values()
                if issubclass(type(member), type) and member.__module__ == module.__name__
            ]
            for owner in (module, *classes):
                for name, value in list(vars(owner).items()):
                    findings = self._intruders(f"{name} of {self._name(file)}", value)
                    if findings and _defines_plainly(file, name, owner.__name__ if owner is not module else ""):
                        yield from findings
                if owner is not module:
                    yield from self._in_case(vars(owner), owner.__name__)

    def _watch_libraries(self) -> None:
        self._watched.setdefault(id(builtins), ("builtins", vars(builtins), {}))
        for name, module in list(sys.modules.items()):
            if not (name + ".").startswith(LIBRARIES) or not issubclass(type(module), ModuleType):
                continue
            members = vars(module)
            # The repository may be that very library.
            if not str(members.get("__file__")).startswith(tuple(self._installed)):
                continue
            self._watched.setdefault(id(module), (name, members, {}))
            for member in list(members.values()):
                if issubclass(type(member), type) and vars(member).get("__module__") == name:
                    self._watched.setdefault(id(member), (f"{name}.{member.__name__}", vars(member), {}))

    def _shadows(self) -> Iterator[str]:
        for file in self._plan.added:
            stem = file[: -len(".py")]
            name = os.path.basename(os.path.dirname(stem) if stem.endswith("/__init__") else stem)
            if getattr(sys.modules.get(name), "__file__", None) == file and PathFinder.find_spec(name, self._installed):
                yield f"{self._name(file)} was imported in place of the installed module {name}"

    def _name(self, file: str) -> str:
        return os.path.relpath(file, self._plan.root)


def _defines_plainly(file: str, name: str, class_name: str) -> bool:
    """Reports whether a module, or a class in it, has an undecorated function of that name and binds the name nowhere else."""
    with open(file, "rb") as source:
        tree = ast.parse(source.read())
    body = (
        tree.body
        if not class_name
        else [s for c in tree.body if isinstance(c, ast.ClassDef) and c.name == class_name for s in c.body]
    )
    rebound = any(
        isinstance(getattr(node, "ctx", None), ast.Store) and name in (getattr(node, "id", ""), getattr(node, "attr", ""))
        for node in ast.walk(tree)
    )
    decorated = any(isinstance(c, ast.ClassDef) and c.name == class_name and (c.decorator_list or c.keywords) for c in tree.body)
    return (
        not rebound
        and not decorated
        and any(isinstance(s, ast.FunctionDef) and s.name == name and not s.decorator_list for s in body)
    )


def _differs(live: Mapping[str, Any], copy: dict[str, Any]) -> bool:
    try:
        return live != copy
    except Exception:
        return True  # only values that are not identical are asked to compare themselves
