"""Short-time spectra, and the way back to samples. See chapters 2 and 7."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.interpolate import CubicSpline

from avlib.data.units import SAMPLE_RATE, VIDEO_RATE, check_sample_rate
from avlib.errors import AVLibError

FRAME_RATE = 100
BLOCK = 1000  # frames


class Framing(NamedTuple):
    """How sound is cut into frames. At 8 kHz: a hop of 80, a window of 200 and an FFT of 256 samples.

    Attributes
    ----------
    hop, fft_length : int
        In samples.
    window : ndarray, shape (samples,)
    """

    hop: int
    window: np.ndarray
    fft_length: int


@functools.cache
def framing(rate: int = SAMPLE_RATE) -> Framing:
    """Return 25 ms Hamming windows every 10 ms, padded to 32 ms, at this sample rate in Hz."""
    per_ms = check_sample_rate(rate) // 1000
    return Framing(10 * per_ms, np.hamming(25 * per_ms), 32 * per_ms)


def bin_frequencies(rate: int = SAMPLE_RATE) -> np.ndarray:
    """Return the frequency in Hz of each column of `stft`, shape (bins,)."""
    return fft.rfftfreq(framing(rate).fft_length, 1 / rate)


def frame_count(samples: int, rate: int = SAMPLE_RATE) -> int:
    """Return how many frames this many samples give. Frame ``i`` is centred on the instant ``i / 100`` s."""
    return 1 + samples // framing(rate).hop


def upsample(features: np.ndarray, frames: int) -> np.ndarray:
    """Return features (frames at 25 Hz, d) at 100 Hz, by a cubic spline: shape (`frames`, d)."""
    if len(features) == 1:
        return np.repeat(features, frames, axis=0)
    instants = np.minimum(np.arange(frames) * VIDEO_RATE / FRAME_RATE, len(features) - 1)
    return CubicSpline(np.arange(len(features)), features)(instants)


def as_samples(audio: np.ndarray, keep_float32: bool = False) -> np.ndarray:
    """Return mono sound as float64, or raise an `AVLibError` if it is not that."""
    samples = np.asarray(audio)
    if not (keep_float32 and samples.dtype == np.float32):
        samples = samples.astype(float, copy=False)
    if samples.ndim != 1 or not samples.size:
        raise AVLibError(f"Expected mono sound of shape (samples,), not {samples.shape}.")
    if not np.isfinite(samples).all():
        raise AVLibError("The sound has NaN or infinite samples.")
    return samples


def frame_blocks(count: int) -> list[slice]:
    """Divide so many frames into blocks, so that work on a long sound needs no whole copy of it."""
    return [slice(first, first + BLOCK) for first in range(0, count, BLOCK)]


class LazySpectra:
    """The `stft` of a long sound, times an optional mask. A slice of its frames is computed when it is taken.

    Parameters
    ----------
    audio : ndarray, shape (samples,)
    layout : Framing
    """

    def __init__(self, audio: np.ndarray, layout: Framing) -> None:
        hop, self.window, self.fft_length = layout
        samples = as_samples(audio, keep_float32=True).astype(self.window.dtype, copy=False)
        self.frames = sliding_window_view(np.pad(samples, len(self.window) // 2), len(self.window))[::hop]
        self.mask: np.ndarray | None = None  # (frames, bins)

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, frames: slice) -> np.ndarray:
        spectra = fft.rfft(self.frames[frames] * self.window, self.fft_length)
        return spectra if self.mask is None else spectra * self.mask[frames]


def stft(audio: np.ndarray, rate: int = SAMPLE_RATE, layout: Framing | None = None) -> np.ndarray:
    """Return the spectra of 25 ms Hamming-windowed frames, 100 a second.

    Parameters
    ----------
    audio : ndarray, shape (samples,)
    rate : int
        The sample rate in Hz.
    layout : Framing, optional
        Other frames than these. The spectra have the precision of its window.

    Returns
    -------
    ndarray of complex, shape (frames, bins)
        129 bins at 8 kHz, and 257 at 16 kHz.
    """
    lazy = LazySpectra(audio, layout or framing(rate))
    spectra = np.empty((len(lazy), lazy.fft_length // 2 + 1), np.result_type(lazy.window, np.complex64))
    for block in frame_blocks(len(lazy)):
        spectra[block] = lazy[block]
    return spectra


def overlap_add(
    spectra: np.ndarray | LazySpectra, length: int, rate: int = SAMPLE_RATE, layout: Framing | None = None
) -> np.ndarray:
    """Invert `stft`: window each frame again, add them up, and divide by the sum of the squared windows.

    Parameters
    ----------
    spectra : ndarray of complex, shape (frames, bins)
    length : int
        The number of samples that the spectra came from.
    rate : int
        The sample rate in Hz.
    layout : Framing, optional
        The one that `stft` was given.

    Returns
    -------
    ndarray, shape (length,)
    """
    hop, window, fft_length = layout or framing(rate)
    precision = np.result_type(spectra[:1].real, window)
    total, weight = np.zeros((2, len(spectra) + len(window) // hop, hop), precision)
    for block in frame_blocks(len(spectra)):
        frames = fft.irfft(spectra[block], fft_length)[:, : len(window)] * window
        for row, start in enumerate(range(0, len(window), hop), block.start):  # a hop of each frame at a time
            part = frames[:, start : start + hop]
            total[row : row + len(frames), : part.shape[1]] += part
            weight[row : row + len(frames), : part.shape[1]] += window[start : start + hop] ** 2
    kept = slice(len(window) // 2, len(window) // 2 + length)
    return total.ravel()[kept] / weight.ravel()[kept]
