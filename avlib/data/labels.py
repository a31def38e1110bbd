"""Word labels: what a label file or a transcript says was spoken, and when."""

import math
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avlib.data.clip import Word
from avlib.data.dictionary import PRONUNCIATION_FILE, dictionary
from avlib.data.label_formats import END_SLACK, Entry, parse_entries
from avlib.data.spoken import spoken_words, without_line_head
from avlib.data.text_files import Lines, read_lines
from avlib.errors import AVLibError

OVERLAP_SLACK = 0.02  # seconds by which labels that were dragged into place may overlap
SHORTEST_WORD = 0.001  # seconds; anything shorter means that the times are in another unit


class Labels(NamedTuple):
    """What a label file says. One of the two is empty."""

    words: tuple[Word, ...]  # if it times every word
    transcript: tuple[str, ...]  # if it does not


def read_labels(
    path: Path, duration: float = math.inf, own_words: Container[str] = (), section: Lines | None = None
) -> Labels:
    """Read a label file, without what nobody spoke. Capitals and punctuation go, and "7" is "seven".

    Subtitles, and labels that time phrases and not words, count as a transcript.

    Parameters
    ----------
    path : Path
    duration : float
        The clip's length in seconds, which no word may outlast.
    own_words : container of str
        The words that are allowed besides CMUdict's.
    section : dict of int to str, optional
        The clip's own lines, if the file is a master label file.

    Raises
    ------
    AVLibError
        Naming the file, and each bad line with its cause.
    """
    words: list[Word] = []
    transcript: list[str] = []
    faults, earliest, timed = [], 0.0, True
    for entry in parse_entries(path, read_lines(path) if section is None else section):
        try:
            spoken = _known_words(entry, own_words)
            if spoken and entry.times:
                _check_times(entry.text, *entry.times, earliest, duration)
                words += _timed_words(spoken, max(entry.times[0], earliest), entry.times[1])
                earliest = entry.times[1]
        except AVLibError as error:
            faults.append(f"{path}, {entry.place}: {error}.")
            continue
        transcript += spoken
        timed &= len(spoken) < 2 or len(entry.text.split()) == 1
    if faults or not transcript:
        raise AVLibError("\n".join(faults) or f"{path}: it labels no words.")
    return Labels(tuple(words), ()) if words and timed else Labels((), tuple(transcript))


def _known_words(entry: Entry, own_words: Container[str]) -> list[str]:
    if entry.fault:
        raise AVLibError(entry.fault)
    spoken = spoken_words(without_line_head(entry.text))
    if unknown := [word for word in spoken if word not in own_words and word not in dictionary()]:
        raise AVLibError(
            f"unknown word {', '.join(map(repr, unknown))}: check the spelling, or give its phones in "
            f"{PRONUNCIATION_FILE} in the corpus folder, in a line like 'avlib EY V IY L IH B'"
        )
    return spoken


def _timed_words(spoken: list[str], start: float, end: float) -> list[Word]:
    """Divide a label such as "21" among its words, by their numbers of letters."""
    inner = start + (end - start) * np.cumsum([*map(len, spoken[:-1])]) / sum(map(len, spoken))
    return list(map(Word, spoken, [start, *inner.tolist()], [*inner.tolist(), end], strict=True))


def _check_times(text: str, start: float, end: float, earliest: float, duration: float) -> None:
    if not (end > start and math.isfinite(end)):
        raise AVLibError(f"{text!r} does not end after it starts")
    if start < earliest - OVERLAP_SLACK or end <= earliest:
        raise AVLibError(f"{text!r} starts before the clip does, or before the previous word ends")
    if end - start < SHORTEST_WORD:
        raise AVLibError(
            f"{text!r} lasts under a millisecond: .align counts in 1/25000 s, and .lab in 100 ns"
        )
    if end > duration + END_SLACK or start >= duration:
        raise AVLibError(f"{text!r} ends at {end:.2f} s, past the clip's end at {duration:.2f} s")
