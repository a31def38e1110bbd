"""The model templates: words cut out of labelled clips. See chapter 9."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from avlib.data.clip import Clip, Word, require_words
from avlib.data.units import VIDEO_RATE
from avlib.errors import AVLibError
from avlib.estimator import Part, require_consistent
from avlib.features.filterbank import CHANNELS
from avlib.features.level import estimate_levels
from avlib.model_file import State
from avlib.models.lexicon import DIGITS
from avlib.progress import progress
from avlib.recognition.delay import STRIDE
from avlib.recognition.probes import word_frames
from avlib.recognition.templates.cuboids import (
    CUBOIDS,
    DISPLACEMENTS,
    cuboid_descriptors,
    learn_projection,
    project,
    time_windows,
)

PAUSE = "(pause)"
PAUSE_FRAMES = 5
LONGEST_WORD = 1.5  # seconds
TAKES_DESCRIBED = 60  # of each word, to learn the projection from
TAKES_HELD = 2  # of each digit, whose first, middle and last pictures stand for a mouth held still


@dataclass(frozen=True, eq=False, repr=False)
class Templates:
    """Templates laid end to end: the digits' first, in counting order, and then their rivals'.

    Attributes
    ----------
    words : ndarray of str, shape (templates,)
    lengths : ndarray of int, shape (templates,)
        In video frames.
    windows : ndarray of int, shape (templates, 6, 2)
        Each time-window's start and stop within its template.
    descriptors : ndarray, shape (frames, 20, d)
        Each cuboid's projected descriptor.
    power : ndarray, shape (4 * frames, 23)
        The mel filterbank, at its own rate.
    projection : ndarray, shape (20, 48, d)
    balance : float
        (sigma_d / sigma_l) squared, which gives the two visual terms of eq. 2 an equal weight: the mean
        squared difference between takes of a digit, over the mean squared displacement that is searched.
    """

    words: np.ndarray
    lengths: np.ndarray
    windows: np.ndarray
    descriptors: np.ndarray
    power: np.ndarray
    projection: np.ndarray
    balance: float

    @property
    def starts(self) -> np.ndarray:
        """Each template's first frame in `descriptors`, shape (templates,)."""
        return np.cumsum(self.lengths) - self.lengths

    def without_rivals(self) -> Templates:
        """Return the digits' templates alone."""
        digits = np.isin(self.words, DIGITS)
        frames = self.lengths[digits].sum()
        return replace(
            self,
            words=self.words[digits],
            lengths=self.lengths[digits],
            windows=self.windows[digits],
            descriptors=self.descriptors[:frames],
            power=self.power[: STRIDE * frames],
        )


def _stored(templates: Templates) -> State:
    names = "lengths", "descriptors", "power", "projection", "balance"
    return {"words": templates.words.tolist()} | {name: getattr(templates, name) for name in names}


def _restored(state: State) -> Templates:
    words, lengths = np.array(state["words"]), state["lengths"]
    require_consistent(
        words.shape == lengths.shape,
        0 < lengths.min() <= lengths.max() <= len(state["descriptors"]),
        state["descriptors"].shape == (lengths.sum(), len(CUBOIDS), state["projection"].shape[2]),
        state["power"].shape == (STRIDE * lengths.sum(), CHANNELS),
    )
    windows = np.array([time_windows(length) for length in lengths])
    return Templates(
        words, lengths, windows, state["descriptors"], state["power"], state["projection"], state["balance"]
    )


TEMPLATES_PART = Part(_stored, _restored)


class _Take(NamedTuple):
    clip: Clip
    frames: slice


def cut_templates(
    clips: Sequence[Clip],
    per_digit: int,
    per_rival: int,
    dimensions: int | None,
    phases: int,
    shrinkage: float,
) -> Templates:
    """Cut up to `per_digit` takes of each digit out of labelled clips, and `per_rival` of every other word.

    Pauses are rivals too: the clips' own, and pictures from the digits held still in silence. The other
    arguments are those of `learn_projection`. With no `dimensions`, the descriptors stay as they are.
    """
    takes = _takes(clips, max(TAKES_DESCRIBED, per_digit, per_rival))
    seen = {
        text: [_take_descriptors(*take) for take in takes[text]]
        for text in progress(takes, "Describing templates")
    }
    if dimensions is None:
        projection = np.tile(np.eye(seen[DIGITS[0]][0].shape[-1], dtype=np.float32), (len(CUBOIDS), 1, 1))
    else:
        projection = learn_projection(seen, dimensions, phases, shrinkage)
    sound_of = functools.cache(lambda clip: estimate_levels(clip.audio, clip.sample_rate))

    cuts = []
    for text in takes:
        kept = per_digit if text in (*DIGITS, PAUSE) else per_rival
        for (clip, frames), descriptors in zip(takes[text][:kept], seen[text], strict=False):
            audio_frames = range(STRIDE * frames.start, STRIDE * frames.stop)
            cuts.append((text, descriptors, sound_of(clip).power.take(audio_frames, axis=0, mode="clip")))
    for clip, frames in itertools.chain.from_iterable(takes[digit][:TAKES_HELD] for digit in DIGITS):
        silence = np.tile(sound_of(clip).noise, (STRIDE * PAUSE_FRAMES, 1))
        for frame in (frames.start, (frames.start + frames.stop) // 2, frames.stop - 1):
            cuts.append((PAUSE, cuboid_descriptors(clip.mouths[[frame] * PAUSE_FRAMES])[0], silence))

    middles = [project(np.array([take[len(take) // 2] for take in seen[d]]), projection) for d in DIGITS]
    difference = np.mean([2 * middle.var(axis=0, ddof=1).sum(axis=-1) for middle in middles])
    balance = float(max(difference, 1e-6) / np.square(DISPLACEMENTS).sum(axis=1).mean())
    words, pictures, powers = zip(*cuts, strict=True)
    return Templates(
        np.array(words),
        np.array([len(take) for take in pictures]),
        np.array([time_windows(len(take)) for take in pictures]),
        project(np.concatenate(pictures), projection),
        np.concatenate(powers),
        projection,
        balance,
    )


def _takes(clips: Sequence[Clip], most: int) -> dict[str, list[_Take]]:
    """Return the first usable takes of each word, and of the pause. The digits come first."""
    takes: dict[str, list[_Take]] = defaultdict(list, {digit: [] for digit in DIGITS})
    require_words(clips)
    for clip in clips:
        for word in (*clip.words, *_pauses(clip)):
            frames = word_frames(clip, word)
            if word.end - word.start <= LONGEST_WORD and not clip.bridged[frames].any():
                takes[word.text].append(_Take(clip, frames))
    if scarce := [digit for digit in DIGITS if len(takes[digit]) < 2]:
        raise AVLibError(
            f"Each digit needs two takes, of up to {LONGEST_WORD} s and with the face in view. "
            f"Add labelled clips that say: {', '.join(scarce)}."
        )
    return {text: found[:most] for text, found in takes.items()}


def _take_descriptors(clip: Clip, frames: slice) -> np.ndarray:
    """Describe these frames, with one more on each side for the slope in time."""
    return cuboid_descriptors(
        clip.mouths.take(range(frames.start - 1, frames.stop + 1), axis=0, mode="clip")
    )[0, 1:-1]


def _pauses(clip: Clip) -> list[Word]:
    """Return the middle of each unlabelled stretch that is long enough."""
    edges = [0, *itertools.chain.from_iterable(word[1:] for word in clip.words), clip.duration]
    seconds = PAUSE_FRAMES / VIDEO_RATE
    return [
        Word(PAUSE, (start + end - seconds) / 2, (start + end + seconds) / 2)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if end - start >= seconds
    ]
