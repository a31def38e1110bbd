"""The values that a setting may take, and the error for one that it may not."""

import math
from collections.abc import Callable, Collection, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from avlib.errors import AVLibError


class BadValueError(AVLibError, ValueError):
    """A setting or an array that an estimator cannot take. scikit-learn's tools expect a ValueError."""


class Rule(NamedTuple):
    """A test of a value, and the words for what passes it."""

    allows: Callable[[Any], Any]
    wording: str

    def check(self, **values: Any) -> None:
        """Raise an error that names the first of these values that the rule does not allow."""
        for name, value in values.items():
            if not self.allows(value):
                raise BadValueError(f"{name} must be {self.wording}, not {value!r}.")

    def or_none(self) -> Rule:
        """Allow None as well."""
        return Rule(lambda value: value is None or self.allows(value), f"None or {self.wording}")

    def several(self, count: int | None = None) -> Rule:
        """Allow a list of such values: exactly `count`, or else at least one."""
        return Rule(
            lambda values: (
                isinstance(values, Sequence)
                and 0 < len(values) == (count or len(values))
                and all(map(self.allows, values))
            ),
            f"a list of {count or 'some'} values, each {self.wording}",
        )


def one_of(*names: str) -> Rule:
    """Allow one of these names."""
    return Rule(lambda value: isinstance(value, str) and value in names, f"one of {names}")


def some_of(*names: str) -> Rule:
    """Allow any collection of these names."""
    return Rule(
        lambda value: isinstance(value, Collection) and all(item in names for item in value),
        f"a list of names from {names}",
    )


def number(least: float = -math.inf, most: float = math.inf, whole: bool = False) -> Rule:
    """Allow a number within these bounds."""
    limits = f" from {least:g}" * (least > -math.inf) + f" up to {most:g}" * (most < math.inf)
    return Rule(
        lambda value: isinstance(value, Integral if whole else Real) and least <= float(value) <= most,
        f"a {'whole ' * whole}number{limits}",
    )


COUNT, SHARE, AMOUNT = number(1, whole=True), number(0, 1), number(0)
POSITIVE = Rule(lambda value: isinstance(value, Real) and 0 < float(value) < math.inf, "a number above 0")
