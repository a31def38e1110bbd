"""The visually-derived Wiener filter of Almajai et al. See chapter 7."""

from collections.abc import Collection, Sequence
from typing import ClassVar, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from avlib.data.clip import Clip, require_words, shared_sample_rate
from avlib.enhancement.classical import decision_directed_gain, track_noise
from avlib.enhancement.gains import apply_gain
from avlib.estimator import require_consistent
from avlib.features.appearance import AppearanceModel
from avlib.features.filterbank import CHANNELS, mel_filters, observations
from avlib.features.gaps import clear_of, face_gaps, warn_if_faceless
from avlib.features.level import levelled_filterbank
from avlib.features.noise import noisy_copies
from avlib.features.spectra import stft
from avlib.features.visual import VISUAL, VisualFeature, fitted_copy, visual_parts, visual_vectors
from avlib.models.joint_gmm import PhoneGMMRegressor
from avlib.models.lexicon import transcribe
from avlib.models.one_talker import OneTalkerSystem, learnable_frames
from avlib.models.phone_hmm import PhoneHMMs
from avlib.settings import AMOUNT, COUNT, POSITIVE, number, some_of

REPAIRS = ("ceiling", "decoding", "noise", "smoothing", "floor")


class VisualWiener(OneTalkerSystem):
    """Cleans speech with a Wiener filter whose clean spectrum is estimated from the lips.

    It learns one talker from clean, labelled clips. After ``fit``, ``set_params`` can change
    `repairs`, `floor`, `smoothing`, `check_talker`, `sharpness` and `pause_level`. The defaults were chosen
    on GRID talker 1's validation clips.

    Where a clip shows no face, the gain is `decision_directed_gain`'s, from the sound alone. A warning says
    so if that is most of the clip.

    Parameters
    ----------
    repairs : collection of str
        ``()``, with ``prior_frames=0``, is the paper's filter, taken literally. The default is all of these:

        - ``"ceiling"``: no gain is above one.
        - ``"decoding"``: the phones come from HMMs that were trained in noise and also see the lips, and
          their estimates are averaged by probability.
        - ``"noise"``: the denominator is the speech estimate plus the noise heard in the pauses.
        - ``"smoothing"``: the gain is smoothed over time.
        - ``"floor"``: no gain is below `floor`.
    n_clusters : int
        Clusters in each phone's GMM, at most.
    floor : float
        In dB.
    smoothing : float
        The standard deviation of the Gaussian that smooths the gain, in frames of 10 ms.
    random_state : int
    check_talker : bool
        Raise an `AVLibError` for a clip whose face is in none of the training clips.
    visual : VisualFeature, optional
        What is seen of the lips: any object with ``fit`` and ``transform``. By default, the paper's
        `AppearanceModel`.
    n_mixtures, n_copies : int
        For the ``"decoding"`` repair: the Gaussians in each HMM state, and the noisy copies of each clip
        that they learn from. One Gaussian cannot cover a phone in every noise.
    sharpness : float
        For the same repair, the factor on the HMMs' log densities, which are far too sure.
    pause_level : float
        For the ``"noise"`` repair: estimated speech at this share of the mean noisy power counts as half a
        pause. It is not 0, because the lips never say that there is no speech at all.
    prior_frames : float
        The shrinkage of the covariances: see `PhoneGMMRegressor`. The paper has none, which is 0.

    Attributes
    ----------
    appearance_ : AppearanceModel
        Or the fitted copy of `visual`.
    visual_scales_ : ndarray, shape (d,), or 1
        What the visual vectors are divided by, so that a feature's units do not matter. The paper's
        `AppearanceModel` keeps its own.
    clean_hmms_, robust_hmms_ : PhoneHMMs
    gmms_ : PhoneGMMRegressor
    faces_ : KnownFaces
    trained_on_ : str
        The first training clips' names.
    sample_rate_ : int

    Examples
    --------
    >>> corpus = avlib.data.load_practice_corpus()
    >>> wiener = avlib.VisualWiener().fit(corpus.train[:8])
    >>> noisy = avlib.features.add_noise(corpus.test[0], "white", 0)
    >>> wiener.enhance(noisy).shape
    (24000,)
    """

    visual_scales_: np.ndarray | float = 1.0
    _rules: ClassVar = {
        "repairs": some_of(*REPAIRS),
        "floor": number(most=0),
        **dict.fromkeys(("smoothing", "prior_frames"), AMOUNT),
        "visual": VISUAL,
        **dict.fromkeys(("n_clusters", "n_mixtures", "n_copies"), COUNT),
        **dict.fromkeys(("sharpness", "pause_level"), POSITIVE),
    }
    _parts: ClassVar = OneTalkerSystem._parts | {
        **visual_parts("appearance_", AppearanceModel),
        "clean_hmms_": PhoneHMMs._part(),
        "robust_hmms_": PhoneHMMs._part(),
        "gmms_": PhoneGMMRegressor._part(),
    }

    def __init__(
        self,
        repairs: Collection[str] = REPAIRS,
        n_clusters: int = 8,
        floor: float = -45.0,
        smoothing: float = 1.0,
        random_state: int | None = 0,
        check_talker: bool = True,
        *,
        visual: VisualFeature | None = None,
        n_mixtures: int = 8,
        n_copies: int = 3,
        sharpness: float = 0.1,
        pause_level: float = 0.1,
        prior_frames: float = 200,
    ):
        self.repairs = repairs
        self.n_clusters = n_clusters
        self.floor = floor
        self.smoothing = smoothing
        self.random_state = random_state
        self.check_talker = check_talker
        self.visual = visual
        self.n_mixtures = n_mixtures
        self.n_copies = n_copies
        self.sharpness = sharpness
        self.pause_level = pause_level
        self.prior_frames = prior_frames

    def fit(self, clips: Sequence[Clip]) -> Self:
        """Learn the talker from clean clips with word labels. Only the words are used, not their times."""
        self._check_settings()
        require_words(clips)
        transcripts = [transcribe(clip.text, clip.pronunciations) for clip in clips]
        shared_sample_rate(clips)  # or else refuse before the slow part
        self.appearance_ = fitted_copy(AppearanceModel() if self.visual is None else self.visual, clips)
        self._learn_talker(clips)
        lips = [visual_vectors(self.appearance_, clip) for clip in clips]
        spreads = np.concatenate(lips).std(axis=0)
        own_units = isinstance(self.appearance_, AppearanceModel)
        self.visual_scales_ = 1.0 if own_units else np.where(spreads > 0, spreads, 1)
        lips = [vectors / self.visual_scales_ for vectors in lips]
        clean = [levelled_filterbank(clip) for clip in clips]
        heard = [observations(x) for x in clean]
        self.clean_hmms_ = PhoneHMMs().fit(heard, transcripts)
        alignments = list(map(self.clean_hmms_.align, heard, transcripts, strict=True))
        kept = learnable_frames([clear_of(face_gaps(clip), clip) for clip in clips], alignments)
        alignments = [a.only(k) for a, k in zip(alignments, kept, strict=True)]
        phones, rows = np.concatenate([alignment.phones for alignment in alignments]), np.concatenate(kept)
        self.gmms_ = PhoneGMMRegressor(
            self.n_clusters, prior_frames=self.prior_frames, random_state=self.random_state
        )
        self.gmms_.fit(np.concatenate(lips)[rows], np.concatenate(clean)[rows], phones)

        rng = np.random.default_rng(self.random_state)
        noisy = [
            observations(levelled_filterbank(copy), v)[k].astype(np.float32)
            for _ in range(self.n_copies)
            for copy, v, k in zip(noisy_copies(clips, rng), lips, kept, strict=True)
        ]
        self.robust_hmms_ = PhoneHMMs(self.n_mixtures, random_state=self.random_state)
        self.robust_hmms_.fit_aligned(noisy, alignments * self.n_copies)
        return self

    def enhance(self, clip: Clip) -> np.ndarray:
        """Return the clip's cleaned sound, shape (samples,). Scaling the input scales it alike."""
        return apply_gain(clip.audio, self.gain(clip), clip.sample_rate)

    def gain(self, clip: Clip) -> np.ndarray:
        """Return the filter L_W (eq. 2), a ratio of powers of shape (frames, 23)."""
        self._check_settings()
        self._require_usable(clip)
        warn_if_faceless(clip, "this VisualWiener goes by the sound alone")
        seen = clear_of(face_gaps(clip), clip)
        gain = np.empty((len(seen), CHANNELS)) if seen.all() else _gain_from_sound(clip)
        if seen.any():
            gain[seen] = self._gain_from_lips(clip, seen)
        if "ceiling" in self.repairs:
            gain = np.minimum(gain, 1)
        if "smoothing" in self.repairs and self.smoothing:
            gain = gaussian_filter1d(np.sqrt(gain), self.smoothing, axis=0) ** 2
        if "floor" in self.repairs:
            gain = np.maximum(gain, 10 ** (self.floor / 10))
        return gain

    def _gain_from_lips(self, clip: Clip, seen: np.ndarray) -> np.ndarray:
        """Return the raw gain at the audio frames that are `seen`, with a face in the picture."""
        noisy, lips = levelled_filterbank(clip), visual_vectors(self.appearance_, clip) / self.visual_scales_
        if "decoding" in self.repairs:
            phones = self.robust_hmms_.probabilities(observations(noisy, lips), self.sharpness)
            estimate = self.gmms_.predict_uncertain(lips, phones)
        else:
            estimate = self.gmms_.predict(lips, self.clean_hmms_.decode(observations(noisy)).phones)
        speech, total = np.exp(estimate[seen]), np.exp(noisy[seen])
        if "noise" in self.repairs:
            pause = 1 / (1 + speech / (self.pause_level * total.mean(axis=0)))
            total = speech + np.average(total, axis=0, weights=pause)
        return speech / total

    def _rebuild(self) -> None:
        super()._rebuild()
        require_consistent(self.clean_hmms_.phones_ == self.robust_hmms_.phones_ == list(self.gmms_.gmms_))


def _gain_from_sound(clip: Clip) -> np.ndarray:
    """Return the classical Wiener filter as a ratio of powers, shape (frames, 23)."""
    power, filters = np.abs(stft(clip.audio, clip.sample_rate)) ** 2, mel_filters(clip.sample_rate).T
    return decision_directed_gain(power @ filters, track_noise(power) @ filters) ** 2
