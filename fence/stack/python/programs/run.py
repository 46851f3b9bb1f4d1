"""Runs a project's tests as the plan on standard input says, and reports on each."""

from __future__ import annotations

import gc
import importlib
import json
import os
import sys
from typing import Callable


def main() -> int:
    # The runner's own objects last as long as the process, so no collection need look at them.
    gc.disable()
    from witness import compiled
    from witness.plan import Plan
    from witness.report import Witness

    # Standard input becomes the runner's and the tests', and is empty.
    orders = open(os.dup(0), "rb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    plan = Plan(**json.loads(orders.readline()))
    # The runner is loaded before the checkout is on the path, so nothing there can stand in for it.
    runner = "under_unittest" if plan.runner != "pytest" else "forks" if plan.idle else "under_pytest"
    run: Callable[[Witness], int] = importlib.import_module("witness." + runner).run
    if plan.compiled:
        compiled.serve_imports(plan.compiled)
        if plan.runner == "pytest":
            compiled.serve_pytest(plan.compiled)
    for name in [name for name in sys.modules if name.partition(".")[0] == "witness"]:
        del sys.modules[name]
    gc.freeze()
    gc.enable()
    sys.path[0] = os.getcwd()
    if plan.settings:
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", plan.settings)
    return run(Witness(plan, orders))


if __name__ == "__main__":
    sys.exit(main())
