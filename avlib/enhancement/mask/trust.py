"""How far to trust the lips, judged from how well they agree with the sound. See chapter 12."""

import functools
from typing import NamedTuple

import numpy as np
from hmmlearn.hmm import GaussianHMM
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import logsumexp

from avlib.enhancement.mask.spectra import NETWORK_RATE

DELAYS = np.arange(-25, 26)  # frames of 20 ms by which the picture may lag
BLOCK = NETWORK_RATE // 2  # frames that are judged together
MOST_BLOCKS = 120  # that are compared with their neighbours at once, which bounds the memory
NEARBY = 12  # frames to either side of a delay that it is compared with
CAUTION = 0.1  # the evidence that each block must bring for trust to last
IN_STEP, OUT_OF_STEP, UNRELATED = 0.45, 0.3, 0.25  # beliefs before any evidence
# Lips that agree only weakly can pick the wrong voice, so some of the mask without them is always mixed in.
WEAK, STRONG, WEAK_SHARE = 1.0, 2.2, 0.72  # the mean agreement of a block, and the lips' share when weak
CHANGE = 0.002  # the chance that the truth is drawn afresh from those beliefs, from one block to the next


class Verdict(NamedTuple):
    """The probability of each delay in each block of half a second, and a limit for the whole recording."""

    delays: np.ndarray  # (blocks, len(DELAYS)): the lips are the talker's, and lag by this much
    most_share: float  # of the mask, that lips which agree this strongly may have

    def delay(self, frames: slice = slice(None)) -> int:
        """Return the likeliest delay during these frames of 20 ms, in such frames."""
        blocks = np.arange(len(self.delays) * BLOCK)[frames] // BLOCK
        return int(DELAYS[self.delays[blocks].sum(axis=0).argmax()])

    def trust(self, frames: np.ndarray, delay: int) -> np.ndarray:
        """Return the probability, at these frames, that the lips are the talker's with about this delay."""
        near = self.delays[:, np.abs(DELAYS - delay) <= 2].sum(axis=1)
        return np.interp(frames, (np.arange(len(near)) + 0.5) * BLOCK, near)


def agreements(sound_code: np.ndarray, lip_code: np.ndarray) -> np.ndarray:
    """Return the log odds that each block's lips go with its sound, once each of the `DELAYS` is undone.

    Parameters
    ----------
    sound_code, lip_code : ndarray, shape (frames at 50 Hz, numbers)

    Returns
    -------
    ndarray, shape (blocks, len(DELAYS))
    """
    shifted = sliding_window_view(np.pad(lip_code, ((DELAYS[-1],) * 2, (0, 0))), len(DELAYS), axis=0)
    products = np.einsum("tn,tnd->td", sound_code, shifted) / NETWORK_RATE
    return np.add.reduceat(products, np.arange(0, len(products), BLOCK), dtype=float)


def judge(agreement: np.ndarray) -> Verdict:
    """Weigh the `agreements` with an HMM that has a state for each delay, and one for unrelated lips.

    Lips that merely start and stop with the speech agree with it over a broad range of delays. So a delay's
    evidence is how far its odds stand above the mean of those around it.
    """
    nearby = np.abs(DELAYS[:, None] - DELAYS) <= NEARBY
    parts = np.array_split(agreement, 1 + len(agreement) // MOST_BLOCKS)
    usual = np.vstack([logsumexp(part[:, :, None], axis=1, b=nearby / nearby.sum(axis=0)) for part in parts])
    evidence = np.column_stack([agreement - usual, np.full(len(agreement), CAUTION)])
    delays = _hmm().predict_proba(evidence)[:, :-1]
    strength = np.sum(delays * agreement) / (delays.sum() + 1e-9)
    return Verdict(delays, float(np.interp(strength, (WEAK, STRONG), (WEAK_SHARE, 1))))


@functools.cache
def _hmm() -> GaussianHMM:
    """Return an HMM in which state j's log density is the observation's j-th number, plus a shared term.

    That holds for unit Gaussians whose means are the unit vectors.
    """
    in_step = np.exp(-0.5 * DELAYS**2.0)
    usual = np.exp(-np.abs(DELAYS) / 8)
    prior = np.append(IN_STEP * in_step / in_step.sum() + OUT_OF_STEP * usual / usual.sum(), UNRELATED)
    hmm = GaussianHMM(len(prior), "diag")
    hmm.startprob_, hmm.transmat_ = prior, (1 - CHANGE) * np.eye(len(prior)) + CHANGE * prior
    hmm.means_, hmm.covars_ = np.eye(len(prior)), np.ones((len(prior), len(prior)))
    return hmm
