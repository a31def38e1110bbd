"""The network at work on a whole recording, three seconds at a time. See chapter 12."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from avlib.data.tracks import frames_at, undelayed
from avlib.data.units import VIDEO_RATE
from avlib.enhancement.mask import network
from avlib.enhancement.mask.network import REACH, Branch, Weights
from avlib.enhancement.mask.spectra import EXCERPT_FRAMES, NETWORK_RATE, sound_inputs
from avlib.enhancement.mask.trust import Verdict, agreements, judge
from avlib.features.lips import LIP_MEASURES
from avlib.features.spectra import FRAME_RATE, LazySpectra, frame_blocks

OVERLAP = 40  # frames that two excerpts share at least
INTERLEAVED = FRAME_RATE // NETWORK_RATE
NEGLIGIBLE = 0.02  # a mask with less than this share in the blend is not computed
EXPANSION = 1 / network.COMPRESSION
CLEAN_FRAMES = 400  # over which sound is judged to be clean


class Recording:
    """One network's view of one recording. What it finds out is computed once, when it is first needed.

    Parameters
    ----------
    weights : mapping of str to ndarray
    spectra : LazySpectra
        At 100 Hz.
    lips : ndarray, shape (frames at 25 Hz, features)
        The last feature is 1 where the video is live.
    """

    def __init__(self, weights: Weights, spectra: LazySpectra, lips: np.ndarray) -> None:
        self.weights, self.spectra, self.lips = weights, spectra, lips
        self.frames = -(-len(self.spectra) // INTERLEAVED)
        # Excerpts are about as long as in training, so that the inputs follow a changing noise.
        count = max(1, round((self.frames - OVERLAP) / (EXCERPT_FRAMES - OVERLAP)))
        cuts = np.linspace(0, max(0, self.frames - OVERLAP), count + 1).round().astype(int)
        self.excerpts = [slice(cuts[n], min(cuts[n + 1] + OVERLAP, self.frames)) for n in range(count)]

    @functools.cached_property
    def verdict(self) -> Verdict:
        """How the lips go with the sound."""
        return judge(self.agreements())

    def agreements(self) -> np.ndarray:
        """Return the `trust.agreements` of the whole recording."""
        codes = self._joined(lambda index: self._heard[index].code), self._seen(np.arange(self.frames)).code
        for code in codes:  # both branches can tell where a recording ends, and would agree on that
            code[:REACH] = code[-REACH:] = 0
        return agreements(*codes)

    def steady_delay(self) -> int:
        """Return the network's frames by which the picture lags for most of the time, or 0 if unsure."""
        delay = self.verdict.delay()
        return delay if self.verdict.trust(np.arange(self.frames), delay).mean() > 0.5 else 0

    def trust(self) -> np.ndarray:
        """Return the probability that the lips show and go with the sound, shape (frames at 100 Hz,)."""

        def excerpt_trust(index: int) -> np.ndarray:
            frames, trust = self._evidence(index)
            return (trust * self._lips_at(frames)[:, -1]).repeat(INTERLEAVED)[:, None]

        return self._joined(excerpt_trust, INTERLEAVED)[: len(self.spectra), 0]

    def compressed_mask(self, weigh_evidence: bool = True) -> np.ndarray:
        """Blend the masks with and without the lips by the trust in them: shape (frames at 100 Hz, bins)."""

        def excerpt_mask(index: int) -> np.ndarray:
            span = self.excerpts[index]
            frames, share = np.arange(span.start, span.stop), np.ones(span.stop - span.start)
            if weigh_evidence and self.lips[:, -1].any():
                frames, trust = self._evidence(index)
                share = self.verdict.most_share * trust
            cues = sound_inputs(self.spectra[span.start * INTERLEAVED : span.stop * INTERLEAVED]).cues
            seen = self._seen(frames)

            def mask_with(lips: Branch) -> np.ndarray:
                outputs = network.joint_outputs(self.weights, self._heard[index], lips)
                return network.compressed_mask(
                    frames_at(outputs, np.arange(cues.shape[1]) / INTERLEAVED), cues
                )

            blind = Branch(*map(np.zeros_like, seen))
            if share.min() > 1 - NEGLIGIBLE or share.max() < NEGLIGIBLE:
                return mask_with(seen if share[0] > 0.5 else blind)
            share = share.astype(np.float32).repeat(INTERLEAVED)[: cues.shape[1], None]
            return share * mask_with(seen) + (1 - share) * mask_with(blind)

        return self._joined(excerpt_mask, INTERLEAVED)[: len(self.spectra)]

    def spare_clean_speech(self, mask: np.ndarray, general: Weights, shares: Sequence[float]) -> None:
        """Raise an adapted network's compressed mask, in place, where the `general` one finds no noise."""

        def powers(block: slice, mask: np.ndarray) -> np.ndarray:
            power = np.abs(self.spectra[block]) ** 2
            return np.array(
                [power.sum(axis=1, dtype=float), np.vecdot(power, mask[block] ** (2 * EXPANSION))]
            )

        def cleanness(mask: np.ndarray, bounds: Sequence[float]) -> np.ndarray:
            totals = np.hstack([powers(block, mask) for block in frame_blocks(len(mask))])
            heard, kept = uniform_filter1d(totals, CLEAN_FRAMES)
            return np.interp(kept / (heard + 1e-20), bounds, (0, 1))

        if (suspected := cleanness(mask, shares[:2])).any():
            measures = np.hstack([self.lips[:, : len(LIP_MEASURES)], self.lips[:, -1:]])
            in_step = undelayed(measures, self.steady_delay() / NETWORK_RATE * VIDEO_RATE)
            floor = Recording(general, self.spectra, in_step).compressed_mask(weigh_evidence=False)
            floor *= (suspected * cleanness(floor, shares[2:]))[:, None]
            np.maximum(mask, floor, out=mask)

    @functools.cached_property
    def _heard(self) -> list[Branch]:
        parts = (
            self.spectra[s.start * INTERLEAVED : s.stop * INTERLEAVED : INTERLEAVED] for s in self.excerpts
        )
        return [network.sound_branch(self.weights, sound_inputs(part).features) for part in parts]

    def _evidence(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the frames of the picture that go with an excerpt's sound, and the trust in each."""
        span = self.excerpts[index]
        frames, delay = np.arange(span.start, span.stop), self.verdict.delay(span)
        return frames + delay, self.verdict.trust(frames, delay)

    def _seen(self, frames: np.ndarray) -> Branch:
        return network.lip_branch(self.weights, self._lips_at(frames))

    def _lips_at(self, frames: np.ndarray) -> np.ndarray:
        instants = frames * VIDEO_RATE / NETWORK_RATE
        return frames_at(self.lips, instants) * ((instants > -1) & (instants < len(self.lips) + 1))[:, None]

    def _joined(self, part: Callable[[int], np.ndarray], density: int = 1) -> np.ndarray:
        """Cross-fade each excerpt's `part`, which has `density` rows for each of the network's frames."""
        whole, rise = None, np.linspace(0, 1, OVERLAP * density, dtype=np.float32)[:, None]
        for index, span in enumerate(self.excerpts):
            values, first = part(index), span.start * density
            if whole is None:
                whole = np.zeros((self.frames * density, values.shape[1]), np.float32)
            earlier = whole[first : first + len(rise)].copy()
            whole[first : first + len(values)] = values
            if index:
                whole[first : first + len(rise)] += (1 - rise) * (earlier - values[: len(rise)])
        assert whole is not None
        return whole
