"""The search for a steady delay between picture and sound, for both recognisers. See chapter 13."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

from avlib.data.units import VIDEO_RATE
from avlib.features.spectra import FRAME_RATE

STRIDE = FRAME_RATE // VIDEO_RATE  # audio frames to a video frame
DELAYS = np.arange(-10, 11)  # video frames; a peak stands clear of the ends up to about 8, or 0.32 s


def agreements(heard: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Return how well two streams agree on what is being said, once each of the `DELAYS` is undone.

    Each frame adds log(1 + r), where r is the chance that both streams pick the same candidate, relative to
    blind guessing. The 1 limits what a frame of noise can cost. Parts of a clip add up.

    Parameters
    ----------
    heard, seen : ndarray, shape (frames at 25 Hz, candidates)
        The log scores of the same candidates, such as HMM states or templates, by sound and by lips.

    Returns
    -------
    ndarray, shape (len(DELAYS),)
    """
    streams = map(np.ascontiguousarray, (heard, seen))
    # Probabilities too small for float32 to hold in full would be slow to multiply.
    p, q = (softmax(np.maximum(x - x.max(axis=1, keepdims=True), -30), axis=1) for x in streams)
    held = np.pad(q, ((DELAYS[-1],) * 2, (0, 0)), mode="edge")
    same = np.einsum("tj,tjd->dt", p, sliding_window_view(held, len(DELAYS), axis=0))
    return np.log1p(p.shape[1] * same).sum(axis=1, dtype=float)


def best_delay(agreement: np.ndarray, evidence: float) -> int:
    """Return the video frames by which the picture lags, or 0 unless the `agreements` have a clear peak.

    A clear one beats that of no delay, and those of the two ends, by `evidence`.
    """
    rivals = agreement[[0, len(DELAYS) // 2, -1]]
    return int(DELAYS[agreement.argmax()]) if agreement.max() > rivals.max() + evidence else 0
