"""A disk cache for slow steps, kept outside the checkout."""

import copy
import functools
import hashlib
import io
import os
import pickle
import re
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

import joblib
import numpy as np
import platformdirs

from avlib.errors import AVLibError
from avlib.running_code import LIBRARIES, changed_code, code_digest, file_stamp, layer_of
from avlib.writing import PARTIAL, replacing

DIGEST_BYTES = hashlib.sha256().digest_size
CACHE_BYTES = 4 * 10**9
ENTRY_NAME = re.compile(r"[\w.]+-[0-9a-f]{32}")
ABANDONED = 24 * 3600  # seconds after which an unfinished write is taken for a killed one


@dataclass(frozen=True)
class Source:
    """A file and the SHA-256 of its content. The cache sees only the content, and stores no path.

    Attributes
    ----------
    path : Path
    digest : str
    """

    path: Path
    digest: str

    @classmethod
    def of(cls, path: Path) -> Source:
        """Return the source for a file, which is read for its digest."""
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                if not file.tell():
                    raise AVLibError(f"{path}: the file is empty.")
        except OSError as error:
            raise AVLibError(f"{path}: cannot read it ({error.strerror}).") from error
        return cls(path.absolute(), digest)


def cache_folder() -> Path:
    """Return the folder in ``AVLIB_CACHE``, or else avlib's folder in the user's cache."""
    return Path(os.environ.get("AVLIB_CACHE") or platformdirs.user_cache_path("avlib")).expanduser()


def cached[Result](function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Return ``function(*args, **kwargs)``, from disk if it has been computed before.

    The key covers the arguments' content, the files that they name, an estimator's settings, avlib's code
    and its libraries' versions. What no key can cover is computed afresh, with a warning: a call with a
    function or a class of your own or a numpy ``Generator`` in it, and any call once the code that is
    running differs from the code on disk.

    Parameters
    ----------
    function : callable
        One of avlib's functions, or a method of one of its estimators. ``fit`` leaves its estimator fitted.
    *args, **kwargs
        Its arguments.

    Examples
    --------
    >>> corpus = avlib.data.load_practice_corpus()
    >>> model = avlib.features.AppearanceModel(n_components=4)
    >>> avlib.cached(model.fit, corpus.train[:5]) is model
    True
    """
    owner = getattr(function, "__self__", None)
    fitting = isinstance(function, MethodType) and function.__name__.startswith("fit")
    call = getattr(_unfitted(owner), function.__name__) if fitting else function
    key = _Key(call, args, kwargs)
    if key.obstacle:
        warnings.warn(f"This is computed afresh and not cached, since {key.obstacle}.", stacklevel=1)
        return function(*args, **kwargs)
    entry = cache_folder() / "results" / f"{getattr(function, '__qualname__', 'call')}-{key.digest}"
    if (stored := _read(entry)) is not None:
        is_owner, result = _Unpickler(stored, list(key.sources)).load()
    else:
        result = call(*args, **kwargs)
        is_owner = owner is not None and result is getattr(call, "__self__", None)
        if not changed_code(key.layer):  # an edit may have come meanwhile
            _Pickler(payload := io.BytesIO(), key.sources).dump((is_owner, result))
            _write(entry, payload)
    if not is_owner:
        return result
    owner.__dict__ = vars(result)
    return owner  # type: ignore[return-value]


def can_write(part: str) -> bool:
    """Tell whether a folder of the cache can be written, with a warning if it cannot."""
    try:
        (cache_folder() / part).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryDirectory(dir=cache_folder() / part, prefix=PARTIAL).cleanup()
    except OSError as error:
        _warn_unwritable(error)
        return False
    return True


def _unfitted(estimator: Any) -> Any:
    """Return a copy with the settings alone, since a fit does not depend on an earlier one."""
    blank = copy.copy(estimator)
    blank.__dict__ = {name: value for name, value in vars(estimator).items() if not name.endswith("_")}
    return blank


def _named_files(value: Any) -> Iterator[Any]:
    """Yield the path and stamp of every file that a value names, by itself or in a list or a dict."""
    if isinstance(value, dict | list | tuple | set):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _named_files(item)
    elif isinstance(value, str | os.PathLike) and file_stamp(named := os.path.expanduser(value)):  # noqa: PTH111
        path = Path(named).resolve()
        yield from ((str(file), file_stamp(file)) for file in [path, *sorted(path.rglob("*"))])


def _write(entry: Path, payload: io.BytesIO) -> None:
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        _trim(entry.parent)
        with replacing(entry, tidy=False) as partial, partial.open("wb") as file:  # _trim tidies
            file.writelines([hashlib.sha256(payload.getbuffer()).digest(), payload.getbuffer()])
    except OSError as error:
        _warn_unwritable(error)


def _read(entry: Path) -> io.BytesIO | None:
    """Return an entry's pickle, if it is there and whole."""
    try:
        with entry.open("rb") as file:
            digest, payload = file.read(DIGEST_BYTES), file.read()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(entry)  # marks it as recently used
    return io.BytesIO(payload) if hashlib.sha256(payload).digest() == digest else None


@functools.cache
def _trim(folder: Path) -> None:
    """Once in each process, delete the least recently used entries past the limit, and killed writes."""
    entries = []
    for path in folder.iterdir():
        with suppress(OSError):  # another process may be trimming too
            status = path.stat()
            if ENTRY_NAME.fullmatch(path.name):
                entries.append((status.st_mtime, status.st_size, path))
            elif path.name.startswith(PARTIAL) and time.time() - status.st_mtime > ABANDONED:
                shutil.rmtree(path)
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        if (total := total + size) > CACHE_BYTES:
            with suppress(OSError):
                path.unlink()


def _warn_unwritable(error: OSError) -> None:
    warnings.warn(
        f"The cache in {cache_folder()} cannot be written ({error.strerror}), so new results are computed "
        "every time. AVLIB_CACHE names another folder for it.",
        stacklevel=1,  # from one place, so that Python shows it once
    )


class _Key(pickle.Pickler):
    """Goes through everything in a call, and finds its `digest` or the `obstacle` to having one."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.sources: dict[Source, int] = {}
        self.layer, self.obstacle, self.digest = -1, "", ""
        arrays: list[Any] = []  # they are passed by, and not copied
        super().__init__(file := io.BytesIO(), 5, buffer_callback=arrays.append)
        self.dump((function, arguments))
        if not self.obstacle and (change := changed_code(self.layer)):
            self.obstacle = f"{change} has changed since avlib was imported. Restart Python to cache again"
        if not self.obstacle:
            without_paths = _Unpickler(io.BytesIO(file.getvalue()), [], arrays).load()
            self.digest = joblib.hash((code_digest(self.layer), without_paths, [*_named_files(arguments)]))

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, Source):
            return f"{self.sources.setdefault(value, len(self.sources))} {value.digest}"
        if isinstance(value, np.random.Generator | np.random.RandomState):
            self.obstacle = "a cached result would not move its random generator on. Give a whole number"
        elif isinstance(value, type | FunctionType) or hasattr(type(value), "cache_info"):
            package = value.__module__.partition(".")[0]
            if package == "avlib":
                self.layer = max(self.layer, layer_of(value.__module__))
            elif package not in LIBRARIES and package not in sys.stdlib_module_names:
                self.obstacle = f"a change to {value.__qualname__}, which is not avlib's, would go unnoticed"
        return "" if self.obstacle else None


class _Pickler(pickle.Pickler):
    """Stores a `Source` as its number among the arguments."""

    def __init__(self, file: io.BytesIO, sources: dict[Source, int]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.sources = sources

    def persistent_id(self, value: Any) -> int | None:
        if not isinstance(value, Source):
            return None
        if value not in self.sources:
            raise AVLibError("Call load_clip and load_corpus without `cached`: they cache by themselves.")
        return self.sources[value]


class _Unpickler(pickle.Unpickler):
    """Puts the present caller's source in the place of each number. A digest stays as it is."""

    def __init__(self, file: io.BytesIO, sources: list[Source], arrays: list[Any] | None = None) -> None:
        super().__init__(file, buffers=arrays)
        self.sources = sources

    def persistent_load(self, mark: int | str) -> Source | str:
        return self.sources[mark] if isinstance(mark, int) else mark
