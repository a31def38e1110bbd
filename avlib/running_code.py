"""Tell whether the avlib that is running is the one on disk, which the cache's keys and the workers read.

It is not after a file is edited or a library installed beside an open kernel, or while a constant, a
function or a class is replaced at run time.
"""

import functools
import hashlib
import os
import site
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.metadata import distributions
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

PACKAGE = Path(__file__).parent
# Imports run from later layers to earlier ones. Anything not named here is below them all.
LAYERS = ("data", "features", "models", "enhancement", "recognition", "evaluation", "command", "teaching")
# Each library that can change a result: its name in an import, and its distribution's.
LIBRARIES = {"PIL": "pillow", "sklearn": "scikit-learn"} | {
    name: name
    for name in (
        *("ai_edge_litert", "av", "hmmlearn", "jax", "jaxlib", "librosa", "numba", "numpy", "optax"),
        *("pandas", "pesq", "pocketsphinx", "pystoi", "scipy", "soxr"),
    )
}


def layer_of(module: str) -> int:
    """Return the place among the `LAYERS` of one of avlib's modules, or -1."""
    part = module.partition(".")[2].partition(".")[0]
    return LAYERS.index(part) if part in LAYERS else -1


def changed_code(layer: int = len(LAYERS)) -> str | None:
    """Name something in or below this layer that has changed since it was imported, if anything has."""
    if _library_versions() != _VERSIONS:
        return "an installed library"
    for path, (place, stamp) in _FILES.items():
        if place <= layer and file_stamp(path) != stamp:
            return path
    for name, (module, imported) in list(_MODULES.items()):
        if layer_of(name) <= layer and list(map(id, _definitions(module))) != list(map(id, imported)):
            return f"a definition in {name}"
    return None


@functools.cache
def code_digest(layer: int) -> str:
    """Digest the libraries' versions, and avlib's files in and below this layer."""
    digest = hashlib.sha256(repr(_VERSIONS).encode())
    for path, (place, _) in _FILES.items():
        if place <= layer:
            digest.update(Path(path).read_bytes())
    return digest.hexdigest()


def file_stamp(path: str | Path) -> tuple[int, int] | None:
    """Return a file's size and the time of its last change, or None if it is not there."""
    try:
        status = os.stat(path)  # noqa: PTH116, which is slower
    except OSError, ValueError:  # text of any kind is tried as a name
        return None
    return status.st_size, status.st_mtime_ns


def _library_versions() -> list[list[str]]:
    return _versions_at(*map(file_stamp, [*site.getsitepackages(), site.getusersitepackages()]))


@functools.cache
def _versions_at(*_: object) -> list[list[str]]:
    return [[found.version for found in distributions(name=name)] for name in LIBRARIES.values()]


def _definitions(owner: ModuleType | type) -> Iterator[Any]:
    """Yield the objects that a module or a class is made of."""
    for name, value in list(vars(owner).items()):
        if isinstance(value, type) and isinstance(owner, ModuleType) and value.__module__ == owner.__name__:
            yield from _definitions(value)
        if not isinstance(value, ModuleType) and (callable(value) or not name.startswith("__")):
            yield from _contents(value)


def _contents(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, FunctionType):
        yield from (value.__code__, value.__defaults__, *(value.__kwdefaults__ or {}).values())
    elif isinstance(value, dict | list | set):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _contents(item)
    elif hasattr(type(value), "__array_interface__"):
        yield sys.intern(value.tobytes().hex())  # equal text is then one object


class _Watcher(SourceFileLoader):
    """Imports avlib's modules as Python does, and notes what each one held at first."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith("avlib.") else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if not hasattr(module, "__path__"):  # a package only passes names on
            _MODULES.setdefault(module.__name__, (module, list(_definitions(module))))


_VERSIONS = _library_versions()
_FILES = {
    str(path): (layer_of(f"avlib.{path.relative_to(PACKAGE).parts[0]}"), file_stamp(path))
    for path in sorted(PACKAGE.rglob("*.*"))
    if path.suffix in (".py", ".avlib", ".json", ".opus") and path.name[0] != "."
    if ".ipynb_checkpoints" not in path.parts
}
_MODULES: dict[str, tuple[ModuleType, list[Any]]] = {}
sys.meta_path.insert(0, _Watcher)
