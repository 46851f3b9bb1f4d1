"""Adds the repository's own packages to an environment that holds only their dependencies.

Each has a folder beside the environment, with its metadata, the way to its code
in the checkout, and copies of the modules that its build generates.
"""

from __future__ import annotations

import os
import site
import sys

TYPE_CHECKING = False  # importing typing would slow every start of Python
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec


class Generated:
    """Finds a generated module, once the checkout has been found to lack it."""

    def __init__(self, mirror: str) -> None:
        self._mirror = mirror

    def find_spec(self, name: str, path: Sequence[str] | None, _target: object = None, /) -> ModuleSpec | None:
        from importlib.machinery import PathFinder

        return PathFinder.find_spec(name, [self._mirror + os.path.abspath(folder) for folder in path or sys.path])


def _add_packages(parent: str) -> None:
    for name in sorted(os.listdir(parent)) if os.path.isdir(parent) else ():
        site.addsitedir(os.path.join(parent, name))
        mirror = os.path.join(parent, name, ".generated")
        if os.path.isdir(mirror):
            sys.meta_path.append(Generated(mirror))


_add_packages(sys.prefix + "-own")
