"""Makes a virtual environment in the folder given, which works wherever it is mounted."""

from __future__ import annotations

import shutil
import sys
import venv
from pathlib import Path

if __name__ == "__main__":
    home = Path(sys.argv[1])
    venv.create(home, symlinks=True)
    with (home / "pyvenv.cfg").open("a") as settings:
        settings.write("relocatable = true\n")
    (packages,) = home.glob("lib/*/site-packages")
    shutil.copy(Path(__file__).with_name("fencepost_checkout.py"), packages)
    (packages / "fencepost_checkout.pth").write_text("import fencepost_checkout\n")
