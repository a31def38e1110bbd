"""What a reader of the practice talker's book waits for. It needs Linux, Chromium and an idle machine."""

import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import nbclient
import nbformat
from joblib import Parallel, delayed

from avlib.data import Corpus
from benchmarks.jupyterlab import as_on_binder
from benchmarks.processes import ROOT, run
from benchmarks.timing import duration

TALKER = "the simulated practice talker"
PEAK_MEGABYTES = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1e3)"
EXECUTED = re.compile(r"book/(\d\d)\S*: Executed notebook in ([\d.]+) seconds")


def run_notebook(path: Path, environment: dict[str, str]) -> tuple[float, float]:
    """Return the seconds from starting a kernel to the last cell, and the peak MB."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PEAK_MEGABYTES))
    start = time.perf_counter()
    nbclient.NotebookClient(notebook, timeout=None).execute(cwd=path.parent, env=environment)
    return time.perf_counter() - start, float(notebook.cells[-1].outputs[-1].text)


def warm_chapters(environment: dict[str, str]) -> Iterator[tuple[str, ...]]:
    """Run the chapters two at a time, and then the slowest of them by itself."""
    paths = sorted(ROOT.glob("book/[0-9]*.ipynb"))
    found = Parallel(2, prefer="threads")(delayed(run_notebook)(path, environment) for path in paths)
    seconds, megabytes = (dict(zip(paths, column, strict=True)) for column in zip(*found, strict=True))
    slowest, largest = max(paths, key=seconds.__getitem__), max(paths, key=megabytes.__getitem__)
    alone, _ = run_notebook(slowest, environment)
    yield f"The slowest chapter ({int(slowest.name[:2])}), with a warm cache", duration(alone), "12 s"
    size = f"{megabytes[largest]:.0f} MB"
    yield f"The largest chapter ({int(largest.name[:2])}), with a warm cache", size, "1500 MB"


def measure(_: Corpus) -> Iterator[tuple[str, ...]]:
    """Yield the table."""
    yield "Wait", "Measured", "Target"
    yield "`import avlib`", duration(run([sys.executable, "-c", "import avlib"], os.environ).seconds), "1 s"
    with tempfile.TemporaryDirectory() as scratch:
        practice = os.environ | {"AVLIB_CORPUS": "", "AVLIB_DATA": scratch}
        practice.pop("OMP_NUM_THREADS", None)  # as in JupyterLab
        seconds, _ = run_notebook(ROOT / "book/welcome.ipynb", practice | {"AVLIB_CACHE": f"{scratch}/first"})
        yield "The welcome notebook, from an empty cache", duration(seconds), "10 s"
        yield from as_on_binder(practice | {"AVLIB_CACHE": f"{scratch}/binder"})

        practice |= {"AVLIB_CACHE": f"{scratch}/book", "OMP_NUM_THREADS": "1"}
        build = run(["make", "book", f"BUILD={scratch}"], practice)
        yield "The book, from an empty cache", duration(build.seconds), "300 s"
        times = sorted((float(seconds), int(n)) for n, seconds in EXECUTED.findall(build.output))
        for name, (seconds, number) in zip(("slowest", "next slowest"), times[::-1], strict=False):
            yield f"The {name} chapter ({number}), during that build", duration(seconds), "60 s"
        yield from warm_chapters(practice)
