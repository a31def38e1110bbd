"""The histogram vote (Pachoud et al., section 3.3), and the digits that it elects. See chapter 10."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from avlib.data.units import VIDEO_RATE
from avlib.features.spectra import FRAME_RATE
from avlib.models.lexicon import DIGITS
from avlib.recognition.scoring import Detection
from avlib.recognition.templates.library import PAUSE

REACH = 2  # frames on each side within which positions compete
BIN = 3  # frames


class Tally(NamedTuple):
    """The votes at each position, averaged over three frames.

    Attributes
    ----------
    digits : ndarray, shape (10, positions)
        Each digit's share.
    lengths : ndarray, shape (10, positions)
        The mean length in frames of the templates that won it.
    best_rival, all_rivals : ndarray, shape (positions,)
        The largest share of any other word, and the share of them all. A pause is not a word.
    """

    digits: np.ndarray
    lengths: np.ndarray
    best_rival: np.ndarray
    all_rivals: np.ndarray

    @classmethod
    def empty(cls, positions: int) -> Tally:
        """Return a tally of no votes."""
        return cls(*np.zeros((2, len(DIGITS), positions)), *np.zeros((2, positions)))


def single_votes(log_p: np.ndarray) -> np.ndarray:
    """Let each macro-cuboid vote once, for its most probable position, as in the paper.

    Parameters
    ----------
    log_p : ndarray, shape (templates, macro-cuboids, positions)

    Returns
    -------
    ndarray, shape (templates, positions)
        The share of each template's macro-cuboids that voted for each position.
    """
    return (log_p.argmax(axis=-1)[..., None] == np.arange(log_p.shape[-1])).mean(axis=1)


def shared_votes(log_p: np.ndarray, sharpness: float = 14.0, field: float = 0.1) -> np.ndarray:
    """Hold a vote at every position, so that a digit can be found twice, or not at all.

    The templates' corresponding macro-cuboids share one vote, by how probable each is beside the best one
    nearby. Scaling `log_p` changes nothing. `TemplateMatcher` explains the settings.

    Returns
    -------
    ndarray, shape (templates, positions)
        Each template's share of the vote, for `log_p` of shape (templates, macro-cuboids, positions).
    """
    rank = len(log_p) - 1 - max(round(field * len(log_p)), 1)
    best = log_p.max(axis=0)
    ranked = log_p.transpose(1, 2, 0).copy()  # numpy selects far faster along the last axis
    ranked.partition(rank)
    scale = sharpness / np.maximum((best - ranked[..., rank]).mean(axis=-1, keepdims=True), 1e-12)
    shares = (log_p - best) * scale
    np.exp(np.maximum(shares, -50, out=shares), out=shares)
    best = best * scale
    nearby = np.exp(best - maximum_filter1d(best, 2 * REACH + 1))
    return np.einsum("mkt,kt->mt", shares, nearby / shares.sum(axis=0)) / log_p.shape[1]


def count_votes(votes: np.ndarray, words: np.ndarray, lengths: np.ndarray) -> Tally:
    """Add up the votes (templates, positions) by word, given each template's word and length."""

    def histograms(names: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        return uniform_filter1d((words == names[:, None]) @ amounts.astype(float), BIN, mode="constant")

    digits, frames = (histograms(np.array(DIGITS), amounts) for amounts in (votes, votes * lengths[:, None]))
    rivals = histograms(np.setdiff1d(words, [*DIGITS, PAUSE]), votes)
    return Tally(
        digits, frames / np.maximum(digits, 1e-12), rivals.max(axis=0, initial=0), rivals.sum(axis=0)
    )


def rivals_claim(tally: Tally, context: int) -> np.ndarray:
    """Return the other words' claim on the votes, shape (positions,). A digit must pass a multiple of it.

    It is the best rival's within two frames, times the rivals' part of all words' votes within `context`
    frames. So where little but digits is said, "two" need not outvote the "t" that it begins with.
    """
    rivals, digits = (
        uniform_filter1d(votes, 2 * context + 1, mode="constant")
        for votes in (tally.all_rivals, tally.digits.sum(axis=0))
    )
    return maximum_filter1d(tally.best_rival, 2 * REACH + 1) * rivals / np.maximum(rivals + digits, 1e-12)


def peak_detections(
    histograms: np.ndarray, lengths: np.ndarray, threshold: float | np.ndarray, overlap: float = 0.4
) -> list[Detection]:
    """Take the peaks from the biggest down, passing over any that lies largely inside those already taken.

    Parameters
    ----------
    histograms : ndarray, shape (10, positions)
    lengths : ndarray, shape (10, positions)
        How many frames a digit would last, if it were found there.
    threshold : float, or ndarray of shape (positions,)
        The height that a peak must pass.
    overlap : float
        The share of a digit that may lie inside surer ones.

    Returns
    -------
    list of Detection
        In time order. The score is the peak's height.
    """
    duration = histograms.shape[1] / VIDEO_RATE
    peaks = np.argwhere((histograms > threshold) & (histograms == maximum_filter1d(histograms, BIN)))
    taken, found = np.zeros(round(duration * FRAME_RATE) + 1, bool), []
    for digit, t in sorted(peaks, key=lambda peak: -histograms[tuple(peak)]):
        # An odd length is centred half a frame after its position, and an even one on it.
        edges = (t + 0.25 + lengths[digit, t] * np.array([-0.5, 0.5])) / VIDEO_RATE
        start, end = np.clip(edges, 0, duration).tolist()
        span = taken[round(start * FRAME_RATE) : round(end * FRAME_RATE) + 1]
        if span.mean() <= overlap:
            span[:] = True
            found.append(Detection(DIGITS[digit], start, end, float(histograms[digit, t])))
    return sorted(found, key=lambda detection: detection.start)
