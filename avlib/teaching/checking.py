"""Exercises that check themselves. The checks of each chapter or assignment are a module in ``exercises``."""

import copy
import importlib
import inspect
import pkgutil
import traceback
from collections.abc import Callable, Mapping
from html import escape
from typing import Any, NamedTuple

import numpy as np
from IPython.display import HTML, display

from avlib.errors import AVLibError
from avlib.teaching import exercises

SIZES = (2, 2, 3, 3, 4, 5, 7, 10)  # rising, so that the first input to fail is the smallest
COLOURS = {"correct": "#009E73", "wrong": "#D55E00", "unattempted": "#808080"}


class Exercise(NamedTuple):
    """How to check a function that returns a number, an array, or a tuple of them."""

    inputs: Callable[[np.random.Generator, int], tuple[Any, ...]]  # random arguments for one of SIZES
    expected: Callable[..., Any]  # the right answer for them
    # What to tell a student who agrees with this function on every input. Masked entries match anything.
    slips: Mapping[str, Callable[..., Any]]
    tolerance: float = 1e-5

    def cases(self) -> list[tuple[Any, ...]]:
        """Return the sets of arguments to try, smallest first."""
        return [self.inputs(np.random.default_rng(seed), size) for seed, size in enumerate(SIZES)]


class Verdict(NamedTuple):
    """The outcome of a check."""

    status: str  # a key of COLOURS
    message: str
    example: str = ""  # the input that failed, what was expected and what came back


def check(number: str, attempt: Callable[..., Any]) -> None:
    """Try a student's function on several inputs, and show the smallest that fails. It never stops a cell.

    Parameters
    ----------
    number : str
        The exercise, such as ``"5.2"``, or the step of an assignment, such as ``"A1.2"``.
    attempt : callable
    """
    status, message, example = judge(find_exercise(number), attempt)
    style = f"border-left:4px solid {COLOURS[status]};padding:0.3em 0.8em"
    details = example and f'<pre style="margin-top:0.5em">{escape(example)}</pre>'
    display(HTML(f'<div role="status" style="{style}">Exercise {number}: {escape(message)}{details}</div>'))


def judge(exercise: Exercise, attempt: Callable[..., Any]) -> Verdict:
    """Return the verdict on an attempt, from the smallest input on which it goes wrong."""
    for inputs in exercise.cases():
        shown = {"Expected": (expected := exercise.expected(*copy.deepcopy(inputs)))}
        try:
            shown["Returned"] = answer = attempt(*copy.deepcopy(inputs))
        except NotImplementedError:
            return Verdict("unattempted", "not attempted yet.")
        except Exception as error:
            return Verdict("wrong", f"not yet. {describe_error(error)}", _example(attempt, inputs, shown))
        if fault := _fault(answer, expected, exercise.tolerance):
            message = _recognised_slip(exercise, attempt) or fault
            return Verdict("wrong", f"not yet. {message}", _example(attempt, inputs, shown))
    return Verdict("correct", f"correct on all {len(SIZES)} inputs.")


def describe_error(error: BaseException) -> str:
    """Name an error that the caller caught from a student's code, and the student's last line before it."""
    text = f"{type(error).__name__}: {error}".strip(": .\n")
    calls = list(traceback.walk_tb(error.__traceback__))[1:]
    own = [(frame, line) for frame, line in calls if frame.f_globals is calls[0][0].f_globals]
    if not own:
        return f"The call raised {text}."
    place = traceback.StackSummary.extract(iter(own))[-1]
    function = "" if place.name.startswith("<") else f", in {place.name},"
    return f"Line {place.lineno}{function} raised {text}." + (
        f" It reads: {place.line}" if place.line else ""
    )


def find_exercise(number: str) -> Exercise:
    """Return the check of one exercise."""
    part = str(number).partition(".")[0]
    name = f"assignment{part[1:]}" if part.startswith("A") else f"chapter{part:0>2}"
    if name not in check_modules() or number not in _checks(name):
        raise AVLibError(
            f'There is no check for exercise {number!r}. Write its number as text, such as "5.2".'
        )
    return _checks(name)[number]


def all_exercises() -> dict[str, Exercise]:
    """Return every check, by exercise number, in the book's order."""
    return {number: exercise for name in check_modules() for number, exercise in _checks(name).items()}


def check_modules() -> list[str]:
    """Return the names of the modules that hold checks: the chapters', then the assignments'."""
    names = [module.name for module in pkgutil.iter_modules(exercises.__path__)]
    return [name for kind in ("chapter", "assignment") for name in names if name.startswith(kind)]


def _checks(name: str) -> dict[str, Exercise]:
    return importlib.import_module(f"{exercises.__name__}.{name}").EXERCISES


def _recognised_slip(exercise: Exercise, attempt: Callable[..., Any]) -> str | None:
    """Return the advice for a slip that explains every answer. On one small input, it may fit by chance."""
    with np.errstate(all="ignore"):
        try:
            answers = [attempt(*inputs) for inputs in exercise.cases()]
        except Exception:
            return None
        for message, slip in exercise.slips.items():
            pairs = zip(answers, exercise.cases(), strict=True)
            if not any(_fault(answer, slip(*inputs), exercise.tolerance) for answer, inputs in pairs):
                return message
    return None


def _fault(answer: Any, expected: Any, tolerance: float) -> str | None:
    """Say how an answer differs from another, without guessing why."""
    if answer is None:
        return "Your function returned nothing."
    if isinstance(expected, tuple):
        if not isinstance(answer, tuple | list) or len(answer) != len(expected):
            return f"Return a tuple of {len(expected)} results."
        faults = (_fault(*pair, tolerance) for pair in zip(answer, expected, strict=True))
        return next((f"Result {n} of {len(expected)}: {f}" for n, f in enumerate(faults, 1) if f), None)
    shape = np.shape(expected)
    wanted = f"an array of shape {shape}" if shape else "one number"
    try:
        values = np.asarray(answer).astype(complex, casting="same_kind")
    except TypeError, ValueError:
        return f"Return {wanted}, not this {type(answer).__name__}."
    if values.shape != shape:
        return f"Return {wanted}, not {f'an array of shape {values.shape}' if values.ndim else 'one number'}."
    close = np.isclose(values, np.ma.getdata(expected), tolerance, tolerance, equal_nan=True)
    wrong = np.argwhere(~(close | np.ma.getmaskarray(expected)))
    if not len(wrong):
        return None
    if not shape:
        return "The value is wrong."
    return f"The values differ in {len(wrong)} of {values.size} places, first at index {wrong[0].tolist()}."


def _example(attempt: Callable[..., Any], inputs: tuple[Any, ...], results: dict[str, Any]) -> str:
    try:
        arguments = dict(inspect.signature(attempt).bind(*inputs).arguments)
    except TypeError, ValueError:  # it takes other arguments, or does not say which
        arguments = {f"argument {n}": value for n, value in enumerate(inputs, 1)}
    rows = [(f"{name} = ", value) for name, value in arguments.items()]
    rows += [(f"{name}: ", value) for name, value in results.items()]
    lines = [label + _written(value).replace("\n", "\n" + " " * len(label)) for label, value in rows]
    return "\n".join(["The smallest input that fails:", *lines])


def _written(value: Any) -> str:
    if isinstance(value, tuple):
        return "(" + ",\n".join(map(_written, value)).replace("\n", "\n ") + ")"
    if isinstance(value, np.ndarray | np.number | float):
        return np.array2string(np.asarray(value), 80, 6, suppress_small=True, separator=", ", threshold=150)
    return f"{value!r:.500}"
