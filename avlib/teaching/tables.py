"""Tables that set this run beside the paper and the recorded GRID run."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from IPython.display import HTML

from avlib.data.corpus import GRID_TALKER, Corpus
from avlib.errors import AVLibError
from avlib.writing import replacing

RECORDED = Path(__file__).with_name("recorded.json")  # rewritten by `make record`


def results(
    key: str,
    title: str,
    corpus: Corpus,
    values: Mapping[str, float],
    paper: Mapping[str, float] | None = None,
    spec: str = ".2f",
) -> HTML:
    """Return a table that sets this run beside the paper and the recorded GRID run.

    The paper's column is left out if it is empty, and the recorded one if this run is on GRID and agrees.

    Parameters
    ----------
    key : str
        The table's name in the recorded run.
    title : str
        What is measured, with its unit.
    corpus : Corpus
        What this run used.
    values, paper : mapping of str to float
        By row. Rows that only the recorded run has, such as other people's tools, come last.
    spec : str
        The numbers' format.
    """
    record(key, corpus, values)
    printed, before, now = (
        {row: format(value, spec) for row, value in column.items()}
        for column in (paper or {}, _recorded_run().get(key, {}), values)
    )
    names = {**now, **printed, **before}
    if corpus.talker == GRID_TALKER and now.items() <= before.items():
        now |= {row: f"{text} (recorded)" for row, text in before.items() if row not in now}
        before = {}
    columns = {"Paper": printed, f"Recorded: {GRID_TALKER}": before, f"This run: {corpus.talker}": now}
    columns = {heading: column for heading, column in columns.items() if column}
    rows = [[row, *(column.get(row, "–") for column in columns.values())] for row in names]
    return table([title, *columns], rows)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> HTML:
    """Return a plain table. Its first column names the rows."""
    head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in header)
    body = "".join(f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in row)}</tr>" for row in rows)
    return HTML(
        f'<table class="table avlib-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    )


def recorded(key: str) -> dict[str, float]:
    """Return one table of the recorded GRID run: the one being made, while ``make record`` runs."""
    if key not in (tables := _recorded_run()):
        raise AVLibError(f"The recorded run has no table {key!r}. It has {', '.join(tables)}.")
    return tables[key]


def record(key: str, corpus: Corpus, values: Mapping[str, float]) -> None:
    """Add figures to the recorded run while ``make record`` runs, and do nothing otherwise."""
    if folder := os.environ.get("AVLIB_RECORD"):
        if corpus.talker != GRID_TALKER:
            raise AVLibError(f"The recorded run must be made on {GRID_TALKER}, not on {corpus.talker}.")
        figures = {row: float(f"{value:.7g}") for row, value in values.items()}
        figures |= _recorded_run().get(key, {})
        with replacing(Path(folder) / f"{key}.json") as partial:  # another notebook may be reading
            partial.write_text(json.dumps(figures), encoding="utf-8")


def _recorded_run() -> dict[str, dict[str, float]]:
    if folder := os.environ.get("AVLIB_RECORD"):
        return {path.stem: json.loads(path.read_bytes()) for path in Path(folder).glob("*.json")}
    return json.loads(RECORDED.read_bytes())
