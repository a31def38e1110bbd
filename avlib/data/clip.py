"""The clip: one utterance as sound, mouth pictures and lip landmarks. See chapter 1."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from avlib.cache import Source
from avlib.data.media.player import player_row, video_player
from avlib.data.media.save import save_media
from avlib.data.tracks import frames_at
from avlib.data.units import SAMPLE_RATE, VIDEO_RATE
from avlib.errors import AVLibError
from avlib.settings import number

PICTURE = ("mouths", "landmarks", "bridged")  # the tracks that have a row for each video frame
PREVIEW_SECONDS = 30


class Word(NamedTuple):
    """A labelled word.

    Attributes
    ----------
    text : str
    start, end : float
        In seconds.
    """

    text: str
    start: float
    end: float


@dataclass(frozen=True, eq=False, repr=False)
class Clip:
    """One utterance, wholly in memory.

    Attributes
    ----------
    name : str
        The file's name without its suffix. No system reads it.
    audio : ndarray of float32, shape (samples,)
        Mono sound. Full scale is 1.
    mouths : ndarray of uint8, shape (frames, 56, 80)
        Upright grey mouth crops at 25 Hz. Frame ``j`` shows the instant ``j / 25`` s after ``audio[0]``.
    landmarks : ndarray of float32, shape (frames, 40, 2)
        The outer and then the inner lip contour, as (x, y) in the crops' pixels. Pixel centres are whole
        numbers.
    bridged : ndarray of bool, shape (frames,)
        Frames that were damaged or missing, or did not show the talker's mouth. They are filled in from
        either side.
    words : tuple of Word
        The labelled words, without silences. Empty for an unlabelled clip.
    sample_rate : int
        8000 Hz, unless the clip was loaded at 16000.
    sources : tuple of Source
        The file that it was loaded from, and then its separate sound file if it had one.
    talker : str
        Who speaks: the name of the clip's subfolder in a corpus of several people, and otherwise empty. No
        system reads a test clip's.
    pronunciations : mapping of str to str
        The phones of those of its words that the corpus's ``pronunciations.txt`` gives.
    edited : bool
        Whether its frames have been cut, moved or joined, and so are no longer its source's.

    Examples
    --------
    >>> clip = avlib.data.load_practice_corpus().test[0]
    >>> clip.audio.shape, clip.mouths.shape
    ((24000,), (75, 56, 80))
    >>> clip.cut(1, 2).with_delay(0.2).duration
    1.0
    """

    name: str
    audio: np.ndarray
    mouths: np.ndarray
    landmarks: np.ndarray
    bridged: np.ndarray
    words: tuple[Word, ...] = ()
    sample_rate: int = SAMPLE_RATE
    sources: tuple[Source, ...] = ()
    talker: str = ""
    pronunciations: Mapping[str, str] = field(default_factory=dict)
    edited: bool = False

    @property
    def duration(self) -> float:
        """Length of the sound in seconds."""
        return len(self.audio) / self.sample_rate

    @property
    def text(self) -> str:
        """The labelled words as one string."""
        return " ".join(word.text for word in self.words)

    @property
    def speech(self) -> slice:
        """The samples from the first word to the last; all of them for an unlabelled clip."""
        if not self.words:
            return slice(0, len(self.audio))
        return slice(int(self.words[0].start * self.sample_rate), int(self.words[-1].end * self.sample_rate))

    def with_audio(self, samples: ArrayLike) -> Clip:
        """Return the same clip with other sound.

        Parameters
        ----------
        samples : array_like, shape (samples,)
            Mono sound at the clip's sample rate, as long as the clip's own to within one video frame.
        """
        audio = np.array(samples, dtype=np.float32)
        if audio.ndim != 1 or abs(len(audio) - len(self.audio)) > self.sample_rate // VIDEO_RATE:
            raise AVLibError(
                f"{self.name}: the new sound has shape {audio.shape}, but the clip needs mono sound at "
                f"{self.sample_rate} Hz, shape {self.audio.shape}. Mix it down or resample it first."
            )
        if not np.isfinite(audio).all():
            raise AVLibError(f"{self.name}: the new sound has NaN or infinite samples.")
        return replace(self, audio=audio)

    def with_frames(self, frames: ArrayLike, source: Clip | None = None) -> Clip:
        """Return the same sound under other pictures.

        Parameters
        ----------
        frames : int, or array_like of int, shape (frames,)
            Which frame to show at each of this clip's. A number past either end shows the frame at that end.
        source : Clip, optional
            Whose frames they are. By default, this clip's.
        """
        shown = np.asarray(frames)
        if shown.dtype.kind not in "iu" or shown.shape not in ((), (len(self.mouths),)):
            raise AVLibError(f"{self.name}: it needs one whole frame number, or {len(self.mouths)} of them.")
        shown = np.broadcast_to(shown, len(self.mouths))
        picture: dict[str, Any] = {name: frames_at(getattr(source or self, name), shown) for name in PICTURE}
        return replace(self, edited=True, **picture)

    def with_delay(self, seconds: float) -> Clip:
        """Return the clip with its picture late by so long, to the nearest frame. Below 0, it is early."""
        number(-self.duration, self.duration).check(seconds=seconds)
        return self.with_frames(np.arange(len(self.mouths)) - round(seconds * VIDEO_RATE))

    def cut(self, start: float, end: float) -> Clip:
        """Return the part between two times in seconds, to the nearest video frames, and its whole words."""
        number(0).check(start=start, end=end)
        first, stop = (round(min(time * VIDEO_RATE, len(self.mouths))) for time in (start, end))
        if first >= stop:
            raise AVLibError(f"{self.name}: it has no frame from {start} to {end} s.")
        hop, slack, offset = self.sample_rate // VIDEO_RATE, 0.5 / VIDEO_RATE, first / VIDEO_RATE
        audio = self.audio[first * hop : stop * hop]
        length = len(audio) / self.sample_rate
        moved = [Word(text, begins - offset, ends - offset) for text, begins, ends in self.words]
        words = [
            Word(t, max(a, 0), min(b, length)) for t, a, b in moved if -slack <= a and b <= length + slack
        ]
        picture: dict[str, Any] = {name: getattr(self, name)[first:stop] for name in PICTURE}
        return replace(self, audio=audio, words=tuple(words), edited=True, **picture)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the sound as a ``.wav`` file, or as a video with its source's picture. Return the path.

        A video's name ends in ``.mp4``, ``.mov``, ``.mkv`` or ``.webm``. The picture is copied untouched if
        that format can hold it, and else encoded again, with a warning. An `edited` clip shows its mouth
        crops, and so does one without a source, such as the practice talker's.

        The level is kept, unless it must come down to avoid clipping. The file appears whole or not at all.
        It replaces an older file of that name, but never a read-only one or the clip's source. See
        chapter 14.
        """
        crops = self.mouths if self.edited or not self.sources else None
        return save_media(Path(path).expanduser(), self.audio, self.sample_rate, self.sources, crops)

    def _repr_html_(self) -> str:
        caption, clip = f"{self.name}: {self.text}" if self.words else self.name, self.cut(0, PREVIEW_SECONDS)
        if self.duration > PREVIEW_SECONDS:
            caption = f"{self.name}: the first {PREVIEW_SECONDS} s of {self.duration:.0f} s"
        return player_row([video_player(caption, clip.audio, clip.sample_rate, clip.mouths, clip.landmarks)])

    def __repr__(self) -> str:
        return f"Clip({self.name!r}, {self.duration:.2f} s, {len(self.mouths)} frames, {self.text!r})"


def join_clips(clips: Sequence[Clip]) -> Clip:
    """Return the clips end to end, under the first one's name. They keep their words, if all have some."""
    if not clips:
        raise AVLibError("There are no clips to join.")
    hop = shared_sample_rate(clips) // VIDEO_RATE
    sounds, words, frames = [], [], 0
    for clip in clips:
        length = len(clip.mouths) * hop  # the sound may stop within the last frame
        sounds.append(np.pad(clip.audio[:length], (0, max(length - len(clip.audio), 0)), "symmetric"))
        words += [Word(text, a + frames / VIDEO_RATE, b + frames / VIDEO_RATE) for text, a, b in clip.words]
        frames += len(clip.mouths)
    picture: dict[str, Any] = {name: np.concatenate([getattr(c, name) for c in clips]) for name in PICTURE}
    return replace(
        clips[0],
        audio=np.concatenate(sounds),
        words=tuple(words) if all(clip.words for clip in clips) else (),
        sources=tuple(dict.fromkeys(source for clip in clips for source in clip.sources)),
        pronunciations={word: phones for clip in clips for word, phones in clip.pronunciations.items()},
        edited=True,
        **picture,
    )


def shared_sample_rate(clips: Sequence[Clip]) -> int:
    """Return the sample rate of a set of training clips, which must have one and the same."""
    rates = {clip.sample_rate for clip in clips}
    if not rates:
        raise AVLibError("There are no clips to train on.")
    if len(rates) > 1:
        raise AVLibError("These clips differ in sample rate: load them all with the same sample_rate.")
    return rates.pop()


def require_sample_rate(clip: Clip, rate: int) -> None:
    """Raise an `AVLibError` unless the clip has the sample rate that a model was trained at."""
    if clip.sample_rate != rate:
        raise AVLibError(
            f"{clip.name} is at {clip.sample_rate} Hz, not {rate}: load it with sample_rate={rate}."
        )


def require_words(clips: Sequence[Clip]) -> None:
    """Raise an `AVLibError` that names every training clip without labels."""
    if unlabelled := [clip.name for clip in clips if not clip.words]:
        raise AVLibError(
            f"Training needs word labels, and these have none: {', '.join(unlabelled)}. "
            "Put what is said in a file NAME.txt beside each video."
        )
