"""Probes: strings of digits, spliced from labelled sentences. See chapter 11."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import affine_transform

from avlib.data.clip import Clip, Word, join_clips, shared_sample_rate
from avlib.data.units import VIDEO_RATE
from avlib.errors import AVLibError
from avlib.features.spectra import FRAME_RATE
from avlib.models.lexicon import DIGITS
from avlib.recognition.retiming import retime
from avlib.settings import number, one_of

ORDERS = ("rising", "falling", "random")
PROBE_DIGITS = (4, 10)  # the fewest and the most, as in Pachoud et al., section 4
EDGE_FRAMES = 8  # of stillness, before the first digit and after the last
FADE = 0.005  # seconds at each end of a cut, so that it does not click


def spliced_probes(
    clips: Sequence[Clip],
    count: int = 30,
    orders: Sequence[str] = ORDERS,
    size: float = 1.0,
    speed: float = 1.0,
    pause: float = 0.12,
    random_state: int | np.random.Generator | None = 0,
) -> list[Clip]:
    """Return `count` probes of 4 to 10 digits, taking the `orders` in turn. `splice` has the other settings.

    A rising or falling probe counts in ones, and a random one may repeat a digit. The same `random_state`
    picks the same recordings at every size, speed and pause.
    """
    one_of(*ORDERS).several().check(orders=orders)
    rng, probes = np.random.default_rng(random_state), []
    for index in range(count):
        order, length = orders[index % len(orders)], rng.integers(*PROBE_DIGITS, endpoint=True)
        rising = rng.integers(len(DIGITS) - length, endpoint=True) + np.arange(length)
        values = {"rising": rising, "falling": rising[::-1], "random": rng.choice(len(DIGITS), length)}[order]
        probe = splice(clips, [DIGITS[value] for value in values], size, speed, pause, rng)
        probes.append(replace(probe, name=f"{order}-{index}"))
    return probes


def splice(
    clips: Sequence[Clip],
    words: Sequence[str],
    size: float = 1.0,
    speed: float = 1.0,
    pause: float = 0.12,
    random_state: int | np.random.Generator | None = 0,
) -> Clip:
    """Cut each word out of one of the clips, at the nearest video frames, and join them into a labelled clip.

    Parameters
    ----------
    clips : sequence of Clip
        Labelled clips. For a probe, use none that the recogniser was trained on.
    words : sequence of str
    size : float
        How much the mouth is enlarged, from 0.5 to 2.
    speed : float
        How much faster the words are spoken, from 0.5 to 2. The pitch stays.
    pause : float
        Seconds between words, filled with room noise while one mouth fades into the next.
    random_state : int or Generator
        Chooses among a word's recordings.

    Returns
    -------
    Clip
    """
    number(0.5, 2).check(size=size, speed=speed)
    number(0, 60).check(pause=pause)
    if isinstance(words, str) or not len(words):
        raise AVLibError(f"words must be a list such as ['three', 'one'], not {words!r}.")
    rng = np.random.default_rng(random_state)
    shared_sample_rate(clips)
    pieces: list[Clip] = []
    for text in words:
        takes = [(clip, word) for clip in clips for word in clip.words if word.text == text]
        if not takes:
            raise AVLibError(f"None of these clips has the word {text!r} among its labels.")
        clip, word = takes[rng.integers(len(takes))]
        spoken = _spoken_word(clip, word, size, speed)
        gap = round(pause * VIDEO_RATE) if pieces else EDGE_FRAMES
        pieces += [_pause(pieces[-1] if pieces else None, spoken, gap, clip), spoken]
    whole = join_clips([*pieces, _pause(spoken, None, EDGE_FRAMES, clip)])
    edges = (np.cumsum([len(piece.mouths) for piece in pieces]) / VIDEO_RATE).tolist()
    return replace(
        whole,
        audio=whole.audio.astype(np.float32),
        mouths=np.rint(whole.mouths).astype(np.uint8),
        landmarks=whole.landmarks.astype(np.float32),
        words=tuple(map(Word, words, edges[::2], edges[1::2], strict=True)),
    )


def word_frames(clip: Clip, word: Word) -> slice:
    """Return the video frames of a labelled word: one at least, and none past the clip's end."""
    first = min(round(word.start * VIDEO_RATE), len(clip.mouths) - 1)
    return slice(first, min(max(round(word.end * VIDEO_RATE), first + 1), len(clip.mouths)))


def _spoken_word(clip: Clip, word: Word, size: float, speed: float) -> Clip:
    span, per_frame = word_frames(clip, word), FRAME_RATE // VIDEO_RATE
    count = max(round((span.stop - span.start) / speed), 1)
    clock = np.linspace(span.start, span.stop, count * per_frame + 1)  # in video frames of the source
    last = clip.duration * FRAME_RATE
    audio = retime(clip.audio, np.minimum(clock * per_frame, last), clip.sample_rate)
    ramp = np.linspace(0, 1, round(FADE * clip.sample_rate))
    audio[: len(ramp)] *= ramp
    audio[-len(ramp) :] *= ramp[::-1]

    shown = np.minimum(np.rint(clock[:-1:per_frame]).astype(int), span.stop - 1)
    centre = (np.array(clip.mouths.shape[1:]) - 1) / 2
    mouths = affine_transform(
        clip.mouths[shown].astype("f4"),
        np.diag([1, 1 / size, 1 / size]),
        (0, *(centre - centre / size)),
        order=1,
        mode="nearest",
    )
    landmarks = centre[::-1] + size * (clip.landmarks[shown] - centre[::-1])
    return Clip("spliced", audio, mouths, landmarks, clip.bridged[shown], sample_rate=clip.sample_rate)


def _pause(before: Clip | None, after: Clip | None, frames: int, room: Clip) -> Clip:
    """Fade from one piece's last mouth to the next one's first, over the quietest stretch of `room`."""
    share = np.linspace(0, 1, frames + 2)[1:-1, None, None]
    ends = [(piece, index) for piece, index in ((before, -1), (after, 0)) if piece is not None]
    (first, i), (second, j) = ends[0], ends[-1]
    mouths = (1 - share) * first.mouths[i] + share * second.mouths[j]
    landmarks = (1 - share) * first.landmarks[i] + share * second.landmarks[j]
    hop = room.sample_rate // VIDEO_RATE
    stretches = sliding_window_view(room.audio, min(EDGE_FRAMES * hop, len(room.audio)))[::hop]
    quietest = stretches[np.argmin(stretches.var(axis=1))]
    audio = np.resize(quietest, frames * hop)
    return Clip("spliced", audio, mouths, landmarks, np.zeros(frames, bool), sample_rate=room.sample_rate)
