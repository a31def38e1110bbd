"""A mask learned from noisy sound and lips together. See chapter 12."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from avlib.data.clip import Clip, require_sample_rate, shared_sample_rate
from avlib.data.media.sounds import Sound, read_sounds
from avlib.data.tracks import undelayed
from avlib.data.units import VIDEO_RATE
from avlib.enhancement.mask.adaptation import Plan, adapt
from avlib.enhancement.mask.network import weight_shapes
from avlib.enhancement.mask.recording import EXPANSION, Recording
from avlib.enhancement.mask.spectra import NETWORK_RATE, mask_framing
from avlib.enhancement.mask.takes import Take, make_take
from avlib.errors import AVLibError
from avlib.estimator import System, require_consistent
from avlib.features.known_faces import KnownFaces
from avlib.features.level import at_unit_power
from avlib.features.lips import LIP_MEASURES, Eigenlips, lip_measures
from avlib.features.spectra import LazySpectra, overlap_add
from avlib.models.one_talker import LEAST_LIKENESS
from avlib.settings import AMOUNT, COUNT, POSITIVE, SHARE, one_of

PRETRAINED = Path(__file__).with_name("pretrained.avlib")
LEAST_SECONDS = 6
DISTRUST = 0.1  # a mean trust below this is reported


class AudioVisualEnhancer(System):
    """Cleans anyone's speech with a mask that a small network estimates from sound and lips.

    `pretrained` returns one that is ready to use, and `fit` adapts that to one person. It is told nothing
    about the noise. It uses the lips only as far as they are seen to move with the sound, and otherwise
    goes by the sound alone. Then it keeps a second voice, since it cannot tell which is wanted.

    The defaults that bear on adapting were chosen on GRID talker 1's validation clips.

    Parameters
    ----------
    streams : {"both", "audio"}
        ``"audio"`` never looks at the picture. It may be changed to that after ``fit``.
    steps : int, optional
        How long `fit` trains. By default that follows the amount of speech, up to 900 steps.
    synchronise : bool
        Undo a delay of up to 0.5 s between picture and sound, and weigh the lips by `lip_trust`. False
        believes the picture as it is, which shows what that costs. It may be changed after ``fit``.
    random_state : int
    n_modes : int
        How many modes of this person's mouth the adapted network sees, besides the measures of anyone's.
    step_sizes : (float, float)
        About how far a weight moves in a step: in general, and in the lips' layers, which have more to
        learn about a new face.
    own_voice_share : float
        The share of the rival voices in training that are this person's own, unchanged. Only the lips can
        tell those apart, so they teach the network to look.
    lip_noise : float
        The faults that are added to the lips in training, where the pretrained network met 1. It is lower
        because the camera is now known.
    clean_shares : (float, float, float, float)
        An adapted network may take a raised voice for a rival, so clean speech is spared. Four seconds
        count as clean, from not at all to wholly, as the adapted network keeps the first two shares of
        their power, and the pretrained one the last two.

    Attributes
    ----------
    general_weights_ : dict of str to ndarray
        The pretrained network, which serves every face but the one that `fit` learned.
    personal_weights_ : dict of str to ndarray, or None
        The adapted network, if it was better on held-out speech.
    eigenlips_ : Eigenlips or None
        The modes of this person's mouth, which the adapted network also sees.
    faces_ : KnownFaces or None
    loss_curve_ : ndarray, shape (steps,)
    report_ : str
        What `fit` gained, in a sentence.
    sample_rate_ : int or None
        That of the clips that `fit` was given. The pretrained enhancer takes either rate, and has None.

    Examples
    --------
    >>> clip = avlib.data.load_practice_corpus().test[0]
    >>> noisy = avlib.features.add_noise(clip, "white", 5)
    >>> cleaned = avlib.AudioVisualEnhancer.pretrained().enhance(noisy)
    >>> print(np.std(cleaned - clip.audio) < np.std(noisy.audio - clip.audio))
    True
    """

    general_weights_: dict[str, np.ndarray]
    personal_weights_: dict[str, np.ndarray] | None
    eigenlips_: Eigenlips | None
    faces_: KnownFaces | None
    sample_rate_: int | None
    _rules: ClassVar = {
        "streams": one_of("both", "audio"),
        "steps": COUNT.or_none(),
        "n_modes": COUNT,
        "step_sizes": POSITIVE.several(2),
        "own_voice_share": SHARE,
        "lip_noise": AMOUNT,
        "clean_shares": SHARE.several(4),
    }
    _parts: ClassVar = {"eigenlips_": Eigenlips._part().or_none(), "faces_": KnownFaces._part().or_none()}

    def __init__(
        self,
        streams: str = "both",
        steps: int | None = None,
        synchronise: bool = True,
        random_state: int | None = 0,
        *,
        n_modes: int = 40,
        step_sizes: Sequence[float] = (3e-4, 1e-3),
        own_voice_share: float = 0.7,
        lip_noise: float = 0.45,
        clean_shares: Sequence[float] = (0.5, 0.65, 0.95, 0.985),
    ):
        self.streams = streams
        self.steps = steps
        self.synchronise = synchronise
        self.random_state = random_state
        self.n_modes = n_modes
        self.step_sizes = step_sizes
        self.own_voice_share = own_voice_share
        self.lip_noise = lip_noise
        self.clean_shares = clean_shares

    @classmethod
    def pretrained(cls, streams: str = "both") -> Self:
        """Return the enhancer that has learned no one in particular. It takes 8 kHz and 16 kHz."""
        cls._rules["streams"].check(streams=streams)
        return cls.load(PRETRAINED).set_params(streams=streams)

    @classmethod
    def from_weights(cls, weights: Mapping[str, np.ndarray]) -> Self:
        """Return an enhancer like the pretrained one, around a network that was trained elsewhere.

        `fit` always starts from the network that comes with avlib, and not from this one.
        """
        enhancer = cls()
        enhancer.general_weights_, enhancer.loss_curve_ = dict(weights), np.empty(0)
        enhancer.personal_weights_ = enhancer.eigenlips_ = enhancer.faces_ = enhancer.sample_rate_ = None
        enhancer.report_ = "It is adapted to no one."
        enhancer._rebuild()
        return enhancer

    def fit(self, clips: Sequence[Clip], noises: Sound | Iterable[Sound] = ()) -> Self:
        """Adapt the pretrained enhancer to the person in these clips, if that helps on speech held out.

        Parameters
        ----------
        clips : sequence of Clip
            Clean speech, of 6 s or more in all. Their labels are not read.
        noises : path or ndarray, or several
            Your own noise: sound files, folders of them, or samples at the clips' rate.
        """
        self._check_settings()
        rate, general = shared_sample_rate(clips), self.pretrained()
        if silent := [clip.name for clip in clips if not clip.audio.any()]:
            raise AVLibError(f"These clips are silent, so leave them out: {', '.join(silent)}.")
        if (seconds := sum(clip.duration for clip in clips)) < LEAST_SECONDS:
            raise AVLibError(
                f"These clips last {seconds:.1f} s, and adapting needs {LEAST_SECONDS} s: add clips, or use "
                "AudioVisualEnhancer.pretrained()."
            )
        recorded = [at_unit_power(noise, rate) for noise in read_sounds(noises, rate)]
        eigenlips = Eigenlips(self.n_modes).fit(clips) if self.streams == "both" else None
        start = dict(general.general_weights_)
        if eigenlips:  # its inputs begin with no say
            start["lips in"] = np.insert(start["lips in"], [len(LIP_MEASURES)] * eigenlips.n_components, 0, 0)
        takes = [general._take(clip, eigenlips) for clip in clips]
        plan = Plan(self.steps, self.step_sizes, self.own_voice_share, self.lip_noise)
        adapted = adapt(start, takes, recorded, rate, plan, np.random.default_rng(self.random_state))

        self.general_weights_, self.personal_weights_ = general.general_weights_, adapted.weights
        self.eigenlips_, self.faces_ = eigenlips, KnownFaces().fit(clips) if eigenlips else None
        self.sample_rate_, self.loss_curve_ = rate, adapted.losses
        self.report_ = f"Adapting to {seconds:.0f} s of recordings " + (
            f"lowered the loss on held-out speech by {adapted.improvement:.1%}."
            if adapted.weights
            else "did not clearly help on held-out speech, so the pretrained network is kept."
        )
        self._rebuild()
        return self

    def enhance(self, clip: Clip) -> np.ndarray:
        """Return the clip's cleaned sound, shape (samples,). Scaling the input scales it alike."""
        recording, rate = self._recording(clip), clip.sample_rate
        recording.spectra.mask = self._mask(clip, recording)
        cleaned = overlap_add(recording.spectra, len(clip.audio), rate, mask_framing(rate))
        return cleaned * np.abs(clip.audio).max()

    def mask(self, clip: Clip) -> np.ndarray:
        """Return the factor, from 0 to 1, on each magnitude: shape (frames at 100 Hz, bins of 15.6 Hz)."""
        return self._mask(clip, self._recording(clip))

    def lip_trust(self, clip: Clip) -> np.ndarray:
        """Return the probability that the lips show and go with the sound: shape (frames at 100 Hz,)."""
        return self._recording(clip).trust()

    def find_delay(self, clip: Clip) -> float:
        """Return the seconds by which the picture lags the sound, in steps of 0.02, or 0 if unsure."""
        return self._recording(clip).steady_delay() / NETWORK_RATE

    def _mask(self, clip: Clip, recording: Recording) -> np.ndarray:
        if self.streams == "both" and recording.lips[:, -1].mean() < 0.5:
            problem = "the face is missing, hidden, frozen or lost for most of it, so there"
        elif self.streams == "both" and self.synchronise and recording.trust().mean() < DISTRUST:
            problem = "the lips are not seen to move with the sound, so"
        else:
            problem = ""
        if problem:
            warnings.warn(f"{clip.name}: {problem} the enhancer goes by the sound alone.", stacklevel=3)
        mask = recording.compressed_mask(self.synchronise)
        if recording.weights is self.personal_weights_:
            recording.spare_clean_speech(mask, self.general_weights_, self.clean_shares)
        return np.power(mask, EXPANSION, out=mask)

    def _recording(self, clip: Clip) -> Recording:
        """Return the clip as the network that suits it takes it in."""
        self._check_settings()
        rate, sees = clip.sample_rate, self.streams == "both"
        require_sample_rate(clip, self.sample_rate_ or rate)
        if sees and self.sample_rate_ and not self.faces_:
            raise AVLibError('This enhancer was fitted with streams="audio". Fit it again to use the lips.')
        weights, eigenlips = self.general_weights_, None
        known = not (sees and self.faces_) or self.faces_.likeness(clip, LEAST_LIKENESS) >= LEAST_LIKENESS
        if self.personal_weights_ and known:
            weights, eigenlips = self.personal_weights_, self.eigenlips_
        lips = _lip_inputs(clip, eigenlips) if sees else np.zeros((1, len(weights["lips in"]) - 1), "f")
        peak = float(np.abs(clip.audio).max(initial=0))  # squares of extreme levels do not fit in float32
        return Recording(weights, LazySpectra(clip.audio / (peak or 1), mask_framing(rate)), lips)

    def _take(self, clip: Clip, eigenlips: Eigenlips | None) -> Take:
        """Return a training clip with its picture's delay undone, or without lips if there are no modes."""
        if not eigenlips:
            blind = np.zeros((len(clip.mouths), len(LIP_MEASURES) + 1))
            return make_take(clip.audio, blind, clip.sample_rate)
        lips = undelayed(_lip_inputs(clip, eigenlips), self.find_delay(clip) * VIDEO_RATE)
        return make_take(clip.audio, lips, clip.sample_rate)

    def _state(self) -> dict:
        state = super()._state()
        for name in ("general_weights_", "personal_weights_"):
            state[name] = state[name] and {
                key: matrix.astype(np.float16) for key, matrix in state[name].items()
            }
        return state

    def _rebuild(self) -> None:
        """Round the weights as a file holds them, so that saving changes nothing, and check their shapes."""
        expected = weight_shapes(self.general_weights_["sound in"].shape[1])
        for weights in filter(None, (self.general_weights_, self.personal_weights_)):
            weights.update({name: matrix.astype(np.float16).astype("f") for name, matrix in weights.items()})
            if weights is self.personal_weights_ and self.eigenlips_:
                rows, columns = expected["lips in"]
                expected["lips in"] = rows + len(self.eigenlips_.components_), columns
            shapes = {name: matrix.shape for name, matrix in weights.items()}
            require_consistent(shapes == expected, all(np.isfinite(w).all() for w in weights.values()))


def _lip_inputs(clip: Clip, eigenlips: Eigenlips | None) -> np.ndarray:
    """Return the measures, then the person's own modes if there are any, then which frames are live."""
    measures = lip_measures(clip)
    return np.hstack([measures[:, :-1], eigenlips.transform(clip)]) if eigenlips else measures
