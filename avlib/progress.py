"""Progress bars."""

import functools
import multiprocessing
from collections.abc import Iterable
from types import SimpleNamespace

from tqdm import tqdm

style = SimpleNamespace(bar=tqdm)  # in a notebook, avlib.teaching puts its own kind of bar here


def keep_bars_out_of_logs() -> None:
    """From now on, draw bars only if standard error is a terminal. That would also hide a notebook's."""
    style.bar = functools.partial(tqdm, disable=None)


def progress[Item](
    items: Iterable[Item], label: str, total: int | None = None, delay: float = 1
) -> Iterable[Item]:
    """Iterate with a progress bar that appears only if the loop takes over `delay` seconds."""
    if multiprocessing.parent_process():  # a worker's bar would land on top of its parent's
        return items
    return style.bar(items, desc=label, total=total, delay=delay, leave=False)
