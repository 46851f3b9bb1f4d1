"""What the host asks of one process."""

from __future__ import annotations

from typing import NamedTuple


class Plan(NamedTuple):
    """Paths are absolute, but for those in a test's name."""

    runner: str
    key: str
    canary: str
    root: str  # the project's folder, which tests' names are relative to
    files: list[str]  # those that hold tests; pytest finds them itself
    suite: list[str]  # the tests and their helpers
    ignored: list[str]  # folders whose tests are not this project's
    only: list[str] | None  # tests, or files that stand for all of theirs
    manage: str  # Django's manage.py, if there is one
    settings: str  # Django's settings module, if one is known
    changed: list[str]  # the delivery's scripts
    added: list[str]  # those of them that are new
    documented: dict[str, list[str]]  # by changed file, what had examples before
    product: list[str]  # those of them that were no testing tool before
    compiled: str  # the folder of what was compiled on the base, if anything was
    idle: str  # if set, runs are made on order, and this line follows each
