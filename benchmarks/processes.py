"""Time and memory of a command, as the system counts them. It needs Linux."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import NamedTuple
from unittest import mock

from avlib.data.tracking.face_models import model_folder

ROOT = Path(__file__).parent.parent
# A process's peak memory starts at its parent's, so the parent must be a small one.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Run(NamedTuple):
    """Seconds on the wall clock, the peak MB of the largest process, and what was printed."""

    seconds: float
    megabytes: float
    output: str


def run(command: Sequence[str | Path], environment: Mapping[str, str]) -> Run:
    """Run a command in the project's root."""
    launched = [sys.executable, "-c", LAUNCHER, *command]
    done = subprocess.run(launched, env=environment, cwd=ROOT, stdout=PIPE, stderr=STDOUT, encoding="utf-8")
    assert done.returncode == 0, done.stdout
    seconds, kilobytes = map(float, done.stdout.split()[-2:])
    return Run(seconds, kilobytes / 1e3, done.stdout)


@contextmanager
def empty_cache() -> Iterator[None]:
    """Give this process and its children a new cache, but leave them the lip tracker's files."""
    models = str(model_folder())
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, AVLIB_CACHE=cache, AVLIB_MODELS=models),
    ):
        yield


def run_cold(command: Sequence[str | Path]) -> Run:
    """Run a command as from a reader's shell: on every core, and with an empty cache."""
    with empty_cache():
        os.environ.pop("OMP_NUM_THREADS", None)
        return run(command, os.environ)
