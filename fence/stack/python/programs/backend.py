"""Calls a package's build backend, in the package's folder.

    backend.py needs|install|wheel OUT BACKEND [BACKEND_PATH]...

needs prints what else the backend wants installed. install lays an editable
install out in OUT and prints its requirements. Answers are JSON, on standard output.
"""

from __future__ import annotations

import configparser
import email
import importlib
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from functools import reduce
from pathlib import Path
from typing import Any

LAUNCHER = """#!/usr/bin/env python
import sys

import {module}

if __name__ == "__main__":
    sys.exit({module}.{function}())
"""


def install(backend: Any, out: Path) -> dict[str, object]:
    before = modules()
    editable = hasattr(backend, "build_editable")
    with tempfile.TemporaryDirectory() as folder:
        built = backend.build_editable(folder) if editable else backend.build_wheel(folder)
        with zipfile.ZipFile(Path(folder, built)) as wheel:
            # Any other file would be a copy of the base's code.
            kept = r"[^/]+\.dist-info/.*" + (r"|[^/]+\.pth|_[^/]*\.py" if editable else "")
            wheel.extractall(out, [name for name in wheel.namelist() if re.fullmatch(kept, name)])
    generated = modules() - before
    for file in generated:
        copy = out / ".generated" / file.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    (info,) = out.glob("*.dist-info")
    write_launchers(info / "entry_points.txt", out / "bin")
    metadata = email.message_from_string((info / "METADATA").read_text(encoding="utf-8"))
    return {
        "name": metadata["Name"],
        "requires": metadata.get_all("Requires-Dist", []),
        "native": any(file.suffix == ".so" for file in generated),
    }


def modules() -> set[Path]:
    found: set[Path] = set()
    for folder, below, names in os.walk(Path.cwd()):
        below[:] = [name for name in below if name not in ("build", "target") and not name.startswith(".")]
        found.update(Path(folder, name) for name in names if name.endswith((".py", ".so")))
    return found


def write_launchers(entry_points: Path, folder: Path) -> None:
    parser = configparser.ConfigParser(delimiters="=", interpolation=None)
    parser.optionxform = str  # type: ignore[method-assign,assignment]
    parser.read(entry_points, encoding="utf-8")
    folder.mkdir()
    for name, target in parser.items("console_scripts") if parser.has_section("console_scripts") else ():
        module, _, function = target.partition("[")[0].partition(":")
        (folder / name).write_text(LAUNCHER.format(module=module.strip(), function=function.strip()))
        (folder / name).chmod(0o755)


def main(action: str, out: str, name: str, *backend_path: str) -> None:
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)
        sys.path[:0] = [os.path.abspath(folder) for folder in backend_path]
        module, _, attributes = name.partition(":")
        backend: Any = reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))
        if action == "needs":
            hook: Any = getattr(
                backend, "get_requires_for_build_editable", getattr(backend, "get_requires_for_build_wheel", list)
            )
            json.dump(hook(), answer)
        elif action == "install":
            json.dump(install(backend, Path(out)), answer)
        else:
            backend.build_wheel(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
