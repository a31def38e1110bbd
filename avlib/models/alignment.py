"""Time the words of transcripts by forced alignment, with HMMs learned from the clips. See chapter 14."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

from avlib.data.clip import Clip, Word
from avlib.errors import AVLibError
from avlib.features.filterbank import observations
from avlib.features.level import levelled_filterbank
from avlib.features.spectra import FRAME_RATE
from avlib.models.lexicon import SILENCE, SOUND_CLASSES, pronounce_words
from avlib.models.phone_hmm import STATES, PhoneHMMs
from avlib.models.search import viterbi
from avlib.models.viterbi_training import Utterance, train_and_realign

LONGEST_CLIP = 120  # seconds; the search's memory grows with the square of the length
CLASS_ROUNDS, PHONE_ROUNDS = 5, 4
PAUSE_PENALTY = 20.0  # log probability taken off for a pause between two words
SPEECH_LEVEL = 0.4  # of the way from the quiet frames' log energy to the loud ones'
DIMENSIONS = 26  # the MFCCs and their velocities


def time_words(clips: Sequence[Clip], transcripts: Sequence[Sequence[str] | None]) -> list[tuple[Word, ...]]:
    """Return each clip's timed words.

    The phones start evenly spread over the loud frames. Training and alignment then alternate: first with
    one HMM for each broad class of sound, which a few clips can support, and then with one for each phone.

    Parameters
    ----------
    clips : sequence of Clip
    transcripts : sequence of (sequence of str, or None)
        None for a clip whose words are timed already. It keeps its times, and helps to train the HMMs.
    """
    pairs = list(zip(clips, transcripts, strict=True))
    if faults := [fault for clip, words in pairs if words and (fault := _fault(clip, words))]:
        raise AVLibError("\n".join(faults))
    spoken = {clip: words or clip.text.split() for clip, words in pairs}
    takes = {
        clip: _Transcribed(clip, words) for clip, words in spoken.items() if words and not _fault(clip, words)
    }
    train_and_realign(list(takes.values()), [SOUND_CLASSES.__getitem__] * CLASS_ROUNDS + [str] * PHONE_ROUNDS)
    return [takes[clip].timed_words() if words else clip.words for clip, words in pairs]


class _Transcribed(Utterance):
    """A clip's phones, with a silence before, between and after its words, and the path through them."""

    def __init__(self, clip: Clip, words: Sequence[str]) -> None:
        self.words, self.duration, self.units = words, clip.duration, [SILENCE]
        for phones in pronounce_words(words, clip.pronunciations):
            self.units += [*phones, SILENCE]
        self.pauses = np.flatnonzero(np.array(self.units) == SILENCE)
        energies = levelled_filterbank(clip)
        self.features = observations(energies)[:, :DIMENSIONS]
        self.nodes = self._spread_evenly(median_filter(energies.mean(axis=1), 9))

    def _spread_evenly(self, level: np.ndarray) -> np.ndarray:
        nodes = np.flatnonzero(np.repeat(np.array(self.units) != SILENCE, STATES))
        quiet, loud = np.percentile(level, [5, 98])
        count = np.clip(
            np.sum(level > quiet + SPEECH_LEVEL * (loud - quiet)), len(nodes), len(level) - STATES
        )
        speech = np.sort(np.argsort(level)[-count:])
        path = np.zeros(len(level), int)
        path[np.setdiff1d(np.arange(len(level)), speech)] = np.arange(len(level) - count) % STATES
        path[speech] = nodes[np.arange(count) * len(nodes) // count]
        return path

    def best_nodes(self, hmms: PhoneHMMs, names: list[str]) -> np.ndarray:
        last, inner = len(names) - 1, self.pauses[1:-1]
        before, after = np.r_[np.arange(last), inner - 1], np.r_[np.arange(last) + 1, inner + 1]
        weights = -PAUSE_PENALTY * np.isin(after, inner)
        network = hmms.network(names, [0, 1], [last - 1, last], before, after, weights)
        return viterbi(network, hmms.log_emissions(self.features))[0]

    def timed_words(self) -> tuple[Word, ...]:
        position = self.nodes // STATES
        starts, ends = np.searchsorted(position, [self.pauses[:-1] + 1, self.pauses[1:]]) / FRAME_RATE
        return tuple(
            map(Word, self.words, starts.tolist(), np.minimum(ends, self.duration).tolist(), strict=True)
        )


def _fault(clip: Clip, words: Sequence[str]) -> str | None:
    name = clip.sources[0].path if clip.sources else clip.name
    if clip.duration > LONGEST_CLIP:
        return f"{name}: transcripts are timed for up to {LONGEST_CLIP} s. Cut it up, or give timed labels."
    if not clip.audio.any():
        return f"{name}: it is silent, so its transcript cannot be timed."
    phones = sum(map(len, pronounce_words(words, clip.pronunciations)))
    if clip.duration * FRAME_RATE < STATES * (2 + phones):
        return f"{name}: {clip.duration:.2f} s are too short for the {len(words)} words of its transcript."
    return None
