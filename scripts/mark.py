"""Mark a folder of handed-in notebooks into a CSV table, on standard output.

This RUNS the students' code, with your rights. Use a throwaway account or container.
"""

import argparse
import csv
import re
import sys
from multiprocessing.context import BaseContext
from pathlib import Path

import nbformat
from classroom.answers import Sheet, find_answers, read_sheets
from classroom.notebooks import BOOK, read_notebook
from classroom.running import process_context, run_answer

from avlib.progress import progress

LONGEST_NOTE = 600  # characters; an error's message can be of any length


def mark(path: Path, sheets: list[Sheet], context: BaseContext, seconds: float) -> dict[str, str | int]:
    """Return a notebook's row: each exercise's status, how many are correct, and why the others are not."""
    try:
        answers = find_answers(read_notebook(path), sheets)
    except OSError, ValueError, AttributeError, TypeError, nbformat.ValidationError:
        return {"run": "not a readable notebook", "correct": 0}
    statuses, notes = dict.fromkeys(answers, "unattempted"), []
    for number, answer in answers.items():
        if answer:
            statuses[number], reason = run_answer(context, number, answer, seconds)
            notes += [f"Exercise {number}, {reason[:LONGEST_NOTE]}"] if reason else []
    return statuses | {
        "run": "finished" if answers else "none of the book's exercises is in it",
        "correct": list(statuses.values()).count("correct"),
        "notes": as_text(" | ".join(notes)),
    }


def as_text(text: str) -> str:
    """Keep text on one line, and from starting a formula where a spreadsheet splits cells at semicolons."""
    return re.sub(r';(?=[ "]*[=+@-])', ";'", re.sub(r"[\s\x00-\x1f]", " ", text))


def main() -> None:
    """Write one row for each notebook in the folder or below it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=20, help="the time limit for each answer")
    args = parser.parse_args()
    if not 0 < args.seconds <= 86400:
        parser.error("--seconds must be above 0, and at most a day.")
    names = [path.relative_to(args.folder) for path in sorted(args.folder.rglob("*.ipynb"))]
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    if not names:
        sys.exit(f"{args.folder}: there are no notebooks in it.")
    sheets, context = read_sheets(BOOK), process_context()
    numbers = [number for sheet in sheets for number in sheet.names]
    # Excel reads a file as UTF-8 only if it starts with a byte order mark.
    sys.stdout.reconfigure(encoding="utf-8-sig", errors="backslashreplace", newline="")
    table = csv.DictWriter(sys.stdout, ["notebook", "run", "correct", *numbers, "notes"])
    table.writeheader()
    for name in progress(names, "Marking"):
        row = mark(args.folder / name, sheets, context, args.seconds)
        # The leading dot keeps a spreadsheet from reading a file's name as a formula.
        table.writerow(row | {"notebook": as_text(f"./{name.as_posix()}")})


if __name__ == "__main__":
    main()
