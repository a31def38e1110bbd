"""What avlib's estimators share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from sklearn import exceptions
from sklearn.base import BaseEstimator

from avlib.errors import AVLibError
from avlib.model_file import SYSTEMS, State, damaged, read_model, write_model
from avlib.settings import Rule


class NotFittedError(AVLibError, exceptions.NotFittedError):
    """An estimator was used before its ``fit``."""


class Part(NamedTuple):
    """How a learned object becomes plain values for a model file, and comes back from them."""

    store: Callable[[Any], Any]
    restore: Callable[[Any], Any]

    def or_none(self) -> Part:
        """Return the same for an object that may be None."""
        return Part(lambda part: part and self.store(part), lambda state: state and self.restore(state))

    def in_dict(self) -> Part:
        """Return the same for a dict of such objects."""
        return Part(
            lambda parts: {key: self.store(part) for key, part in parts.items()},
            lambda states: {key: self.restore(state) for key, state in states.items()},
        )


PLAIN = Part(lambda value: value, lambda value: value)


class Estimator(BaseEstimator):
    """A scikit-learn estimator that says so when it is used before ``fit``.

    Its state is its settings and its learned attributes, by name. Those names are part of the model
    file's format: whoever renames one must translate the old name in `_from_state`.
    """

    _rules: ClassVar[dict[str, Rule]] = {}  # for the settings
    _parts: ClassVar[dict[str, Part]] = {}  # the attributes that are not plain values
    _derived: ClassVar[
        tuple[str, ...]
    ] = ()  # the learned ones that are not stored, since `_rebuild` computes them

    def __getattr__(self, name: str) -> Any:
        owner = type(self).__name__
        if _is_learned(name) and not any(key.endswith("_") for key in vars(self)):
            raise NotFittedError(f"This {owner} is not fitted yet: call its fit method first.")
        raise AttributeError(f"{owner!r} object has no attribute {name!r}")

    def _check_settings(self) -> None:
        for name, rule in self._rules.items():
            rule.check(**{name: getattr(self, name)})

    @classmethod
    def _part(cls) -> Part:
        return Part(cls._state, cls._from_state)

    def _state(self) -> State:
        learned = [name for name in vars(self) if _is_learned(name) and name not in self._derived]
        return {
            name: self._parts.get(name, PLAIN).store(getattr(self, name))
            for name in [*self.get_params(deep=False), *learned]
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        values = {name: cls._parts.get(name, PLAIN).restore(value) for name, value in state.items()}
        learned = {name: values.pop(name) for name in state if _is_learned(name)}
        require_consistent(bool(learned))
        estimator = cls(**values)
        for name, value in learned.items():
            setattr(estimator, name, value)
        estimator._check_settings()
        estimator._rebuild()
        return estimator

    def _rebuild(self) -> None:
        """Check the stored attributes against each other, and compute the `_derived` ones."""


class System(Estimator):
    """One of the four complete systems, which can be saved to a file."""

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the settings and all that was learned to one file, for `avlib.load_model`. Return its path.

        The file appears whole or not at all. It replaces an older file of that name, but never a read-only
        one or a folder.
        """
        path, name = Path(path).expanduser(), type(self).__name__
        if name not in SYSTEMS:
            raise AVLibError(f"A model file cannot hold a {name}, but only: {', '.join(SYSTEMS)}.")
        if not any(map(_is_learned, vars(self))):
            raise NotFittedError(f"This {name} is not fitted yet, so there is nothing to save.")
        self._check_settings()
        write_model(path, name, self._state())
        return path

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Return the saved system, as `avlib.load_model` does, but refuse one of another kind."""
        path = Path(path).expanduser()
        name, state = read_model(path)
        if name != cls.__name__:
            raise AVLibError(f"{path}: the model in it is of the kind {name}, not {cls.__name__}.")
        return restored_system(cls, state, path)


def restored_system[AnySystem: System](kind: type[AnySystem], state: State, path: Path) -> AnySystem:
    """Build a system from the state that was read from the model file at `path`."""
    try:
        return kind._from_state(state)
    except Exception as error:  # whatever values of the wrong kind or shape give rise to
        raise damaged(path, f"its values do not make a {kind.__name__}: {error!s:.200}") from error


def require_consistent(*conditions: object) -> None:
    """Refuse a stored state unless all of these hold. Compiled loops do not check their indices."""
    if not all(conditions):
        raise ValueError("its parts do not fit together")


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
