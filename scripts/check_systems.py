"""Resolve the lock for each system and Python version that the README names.

    python scripts/check_systems.py

It needs uv and installs nothing. So it shows that pip would find every package, not that they run there.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
EXTRAS = {"3.14": ["book", "test"], "3.15": ["book"]}  # for each Python
SYSTEMS = {
    "Linux on x86-64": "x86_64-manylinux_2_28",
    "Linux on ARM": "aarch64-manylinux_2_28",
    "macOS on Apple silicon": "aarch64-apple-darwin",
    "Windows on x86-64": "x86_64-pc-windows-msvc",
}
OLDEST_MACOS = "14.0"
TRACKER = "ai-edge-litert"
WITHOUT_TRACKER = {"3.15"}
PURE_PYTHON = ["gmr", "python-speech-features"]  # come as source, but need no compiler
COMPILED = ["hmmlearn", "pocketsphinx"]  # all else must have a wheel


def find_fault(system: str, python: str) -> str | None:
    """Return why the book would not install there as documented, or None."""
    command = [
        *("uv", "pip", "compile", "pyproject.toml", "--quiet"),
        *(f"--extra={name}" for name in EXTRAS[python]),
        *("--constraint=requirements.lock", "--no-header", "--no-annotate", "--only-binary=:all:"),
        *(f"--python-platform={SYSTEMS[system]}", f"--python-version={python}"),
        *(f"--no-binary={name}" for name in PURE_PYTHON + COMPILED),
    ]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    uv = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    if uv.returncode:
        return uv.stderr
    tracks = TRACKER in {line.partition("==")[0] for line in uv.stdout.splitlines()}
    return None if tracks or python in WITHOUT_TRACKER else f"it lacks {TRACKER}"


if __name__ == "__main__":
    faults = {(system, python): find_fault(system, python) for system in SYSTEMS for python in EXTRAS}
    for (system, python), fault in faults.items():
        print(f"{system}, Python {python}: {fault or 'ok'}")
    sys.exit(any(faults.values()))
