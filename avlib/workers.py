"""How work is shared out among the cores."""

import multiprocessing
import os
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from multiprocessing.process import BaseProcess
from typing import Any

import joblib

from avlib.errors import plain_warning
from avlib.running_code import changed_code


def parallel(most_workers: int, **options: Any) -> joblib.Parallel:
    """Return a pool of one process a core, but no more than `most_workers`, since each costs memory.

    The workers end when this process does, even if it is killed. ``joblib.parallel_config`` overrides their
    number, and can choose another back end, such as Dask. Workers import avlib from disk, so the work stays
    in this process while its code differs from that.
    """
    configured = joblib.Parallel(backend=_NoWorkers()).n_jobs
    count = 1 if changed_code() else configured or min(joblib.cpu_count(), most_workers)
    return joblib.Parallel(count, initializer=_start_worker, **options)


def made_ahead[Item](items: Iterator[Item], count: int = 3) -> Iterator[Item]:
    """Yield the items, while another thread makes the next `count`. An error comes in its turn."""

    def next_if_any() -> list[Item]:
        return list(islice(items, 1))

    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next_if_any) for _ in range(count))
        while made := coming.popleft().result():
            coming.append(thread.submit(next_if_any))
            yield made.pop()


class _NoWorkers(joblib.ParallelBackendBase):
    """A back end whose default of 0 tells "not configured" from ``parallel_config(n_jobs=1)``."""

    default_n_jobs = 0

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs


def _start_worker() -> None:
    warnings.formatwarning = plain_warning  # a worker has no line of the caller's code to point at
    threading.Thread(target=_exit_after, args=(multiprocessing.parent_process(),), daemon=True).start()


def _exit_after(parent: BaseProcess) -> None:
    if parent.sentinel is not None:
        parent.join()
    else:  # loky on Unix gives nothing to wait on, but there an orphan gets a new parent
        while os.getppid() == parent.pid:
            time.sleep(0.5)
    os._exit(1)
