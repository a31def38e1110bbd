"""The practice talker: a simulated corpus in GRID's sentence pattern, which ships with avlib.

Its speech is synthetic (see ``CREDITS.md``), and its mouth is drawn from the phones' times.
"""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import joblib
import numpy as np
from scipy.signal import lfilter, resample_poly

from avlib.cache import Source, cached
from avlib.data.clip import Clip, Word
from avlib.data.practice.articulation import Phone, articulate
from avlib.data.practice.mouth import draw_mouths
from avlib.data.units import SAMPLE_RATE, VIDEO_RATE
from avlib.progress import progress

FOLDER = Path(__file__).parent
SPEECH = FOLDER / "speech.opus"  # the clips end to end
TIMINGS = FOLDER / "timings.json"  # {name: [[word, [[phone, start, end], ...]], ...]}, in milliseconds
CLIP_SECONDS = 3
OPUS_RATE = 48000  # Opus always decodes at this rate
ROOM_NOISE_DB = (-43, -37)  # the range of the noise's level, relative to the speech


def practice_clips(rate: int = SAMPLE_RATE) -> list[Clip]:
    """Return the practice talker's 277 labelled clips of 3 s, the same on every call.

    The first call draws the mouths, which takes some seconds. Later calls read the cache. At any
    `rate`, the speech holds nothing above 4 kHz.
    """
    return cached(_make_clips, Source.of(SPEECH), Source.of(TIMINGS), rate)


def practice_phones(timings: Path = TIMINGS) -> dict[str, list[tuple[str, list[Phone]]]]:
    """Return, for each clip's name, its words and the timed phones from which its mouth is drawn."""
    return {
        name: [
            (word, [Phone(symbol, start / 1000, end / 1000) for symbol, start, end in phones])
            for word, phones in words
        ]
        for name, words in json.loads(timings.read_text(encoding="utf-8")).items()
    }


def _make_clips(speech: Source, timings: Source, rate: int) -> list[Clip]:
    takes = zip(practice_phones(timings.path).items(), _decode_speech(speech.path), strict=True)
    with ThreadPoolExecutor(min(joblib.cpu_count(), 2)) as threads:  # more would wait for Python's lock
        jobs = [threads.submit(_make_clip, name, words, sound, rate) for (name, words), sound in takes]
        return [job.result() for job in progress(jobs, "Drawing the practice talker")]


def _make_clip(name: str, timed_words: list[tuple[str, list[Phone]]], sound: np.ndarray, rate: int) -> Clip:
    rng, sound = np.random.default_rng(list(name.encode())), resample_poly(sound, rate, OPUS_RATE)
    frames = CLIP_SECONDS * VIDEO_RATE
    words = tuple(Word(text, phones[0].start, phones[-1].end) for text, phones in timed_words)
    articulation = articulate([phone for _, phones in timed_words for phone in phones], frames, rng)
    clip = Clip(name, sound, *draw_mouths(articulation, rng), np.zeros(frames, dtype=bool), words, rate)
    noisy = sound + sound[clip.speech].std() * _room_noise(len(sound), rng)
    return clip.with_audio(noisy / np.abs(noisy).max())


def _decode_speech(speech: Path) -> Iterator[np.ndarray]:
    """Yield each clip's sound at 48 kHz. The decoder drops Opus's pre-skip, so each starts on time."""
    pending = av.AudioFifo()
    with av.open(str(speech)) as container:
        for frame in container.decode(audio=0):
            frame.pts = None
            pending.write(frame)
            if (take := pending.read(CLIP_SECONDS * OPUS_RATE)) is not None:
                yield take.to_ndarray()[0]


def _room_noise(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Return a faint rumble and hiss, scaled for speech of unit power."""
    rumble, hiss = rng.normal(size=(2, samples))
    noise = lfilter([1], [1, -rng.uniform(0.9, 0.96)], rumble) + 0.5 * hiss
    return noise / noise.std() * 10 ** (rng.uniform(*ROOM_NOISE_DB) / 20)
