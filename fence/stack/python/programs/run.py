"""Runs a project's tests as the plan on standard input says, and reports on each."""

from __future__ import annotations

import gc
import json
import os
import sys


def main() -> int:
    # The runner's own objects last as long as the process, so no collection need look at them.
    gc.disable()
    from witness.plan import Plan
    from witness.report import Witness

    plan = Plan(**json.load(sys.stdin))
    # The runner is loaded before the checkout is on the path, so nothing there can stand in for it.
    if plan.runner == "pytest":
        from witness.under_pytest import run
    else:
        from witness.under_unittest import run
    for name in [name for name in sys.modules if name.partition(".")[0] == "witness"]:
        del sys.modules[name]
    gc.freeze()
    gc.enable()
    sys.path[0] = os.getcwd()
    if plan.settings:
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", plan.settings)
    return run(Witness(plan))


if __name__ == "__main__":
    sys.exit(main())
