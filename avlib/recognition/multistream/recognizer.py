"""A sentence recogniser that listens, reads lips, and weighs one against the other. See chapter 13."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit

from avlib.data.clip import Clip, Word, require_words, shared_sample_rate
from avlib.data.tracks import undelayed
from avlib.data.units import VIDEO_RATE
from avlib.errors import AVLibError
from avlib.estimator import Part, require_consistent
from avlib.features.gaps import clear_of, face_gaps, frozen_frames, live_frames
from avlib.features.lip_features import LipFeatures
from avlib.features.noise import noisy_copies
from avlib.features.spectra import FRAME_RATE
from avlib.features.visual import VISUAL, VisualFeature, fitted_copy, visual_parts, visual_vectors
from avlib.models.grammar import Grammar, Link, WordDecoder, learn_grammar, word_loop
from avlib.models.lexicon import DIGITS, SILENCE
from avlib.models.one_talker import OneTalkerSystem, learnable_frames
from avlib.models.phone_hmm import STATES, PhoneHMMs
from avlib.models.search import viterbi
from avlib.progress import progress
from avlib.recognition.delay import STRIDE, agreements, best_delay
from avlib.recognition.multistream.fusion import fuse_decisions, misfit, shortfall
from avlib.recognition.multistream.sound_features import sound_features, sound_heard
from avlib.recognition.multistream.stream_model import StreamModel
from avlib.recognition.multistream.word_alignment import align_words
from avlib.recognition.scoring import Detection
from avlib.settings import AMOUNT, COUNT, POSITIVE, SHARE, number, one_of

FEWEST_CLIPS = 5


class MultiStreamRecognizer(OneTalkerSystem):
    """Transcribes one talker from sound, lips or both, with HMMs of each word's own phones.

    After a ``fit`` with both streams, ``set_params`` can change every setting but `random_state` and those
    from `visual` to `penalties`. The defaults were chosen on GRID talker 1's validation clips.

    Parameters
    ----------
    streams : {"both", "audio", "video"}
    fusion : {"states", "features", "decisions"}
        Where two streams meet: in a weighted sum of each state's two log densities (the multi-stream HMM),
        in one joint feature vector, or in a weighted sum of each word's two scores.
    weight : float, optional
        The audio's weight, from 0 to 1. By default it is estimated from each clip: see `audio_weights`.
        Feature fusion has no weight.
    grammar : {"auto", "sentences", "digits"}
        The word network learned from the training transcripts, a loop of the ten digits, or whichever of
        the two explains the clip better.
    random_state : int
        Seeds the training noise.
    synchronise : bool
        Undo a steady delay of up to 0.32 s between picture and sound: see `find_delay`.
    check_talker : bool
        Raise an `AVLibError` for a clip whose face is in none of the training clips.
    visual : VisualFeature, optional
        What is seen of the lips: any object with ``fit`` and ``transform``. By default, `LipFeatures`.
    contexts : (sequence of int, sequence of int)
        The 10 ms frames around each one that the audio's model stacks, and the video's. One frame alone
        shows no movement.
    dimensions, ridges : sequence of three numbers
        The directions that discriminant analysis keeps, and its ridge as a share of each variance, for the
        audio's, the video's and the joint model. The video's needs more ridge, having no noisy copies.
    priors : (float, float)
        Frames' worth of belief that a word's copy of a phone is like the other copies, and that all states
        vary alike. A rare word cannot support its own estimates.
    n_copies : int
        Noisy copies of each clip that the audio's model learns from.
    penalties : (float, float)
        The log probability taken off for each word in the digit loop, and for each further sentence in a
        clip. Without them, noise is read as more words.
    sharpness : float
        The factor on every log density, since overlapping frames repeat their evidence.
    even_misfit, steepness : float
        The audio's misfit at which the streams weigh the same, and the log odds that it loses for each
        further unit.
    leading_weight : float
        In decision fusion, the weight above which the audio finds the words' ends better than the video.
    faintest_speech : float
        The log odds against silence below which the words are put down to noise.
    delay_sharpness, delay_evidence : float
        Where a delay is judged: a further factor on the log densities, and the margin that a delay must win
        by. Most recordings are in step, so a doubtful one is left alone.

    Attributes
    ----------
    grammar_ : Grammar
    hmms_ : PhoneHMMs
        The units, and the transitions that all streams share.
    models_ : dict of str to StreamModel
        For "audio", "video" and "joint", as far as `streams` needs them.
    decoders_ : dict of str to WordDecoder
    lips_ : LipFeatures
        Or the fitted copy of `visual`. It is missing if `streams` is "audio".
    faces_ : KnownFaces
    trained_on_ : str
        The first training clips' names.
    sample_rate_ : int

    Examples
    --------
    >>> corpus = avlib.data.load_practice_corpus()
    >>> recognizer = avlib.MultiStreamRecognizer().fit(corpus.train[:8])
    >>> clip = corpus.train[0]
    >>> " ".join(word.text for word in recognizer.transcribe(clip)) == clip.text
    True
    """

    _rules: ClassVar = {
        "streams": one_of("both", "audio", "video"),
        "fusion": one_of("states", "features", "decisions"),
        "weight": SHARE.or_none(),
        "grammar": one_of("auto", "sentences", "digits"),
        "visual": VISUAL,
        "contexts": number(whole=True).several().several(2),
        "dimensions": COUNT.several(3),
        "ridges": AMOUNT.several(3),
        "n_copies": number(0, whole=True),
        "leading_weight": SHARE,
        **dict.fromkeys(("priors", "penalties"), AMOUNT.several(2)),
        **dict.fromkeys(("sharpness", "delay_sharpness"), POSITIVE),
        **dict.fromkeys(("even_misfit", "steepness", "faintest_speech", "delay_evidence"), AMOUNT),
    }
    _parts: ClassVar = OneTalkerSystem._parts | {
        "grammar_": Part(tuple, lambda state: Grammar(tuple(map(Link._make, state[0])), state[1])),
        "hmms_": PhoneHMMs._part(),
        "models_": StreamModel._part().in_dict(),
        **visual_parts("lips_", LipFeatures),
    }
    _derived = ("decoders_",)

    def __init__(
        self,
        streams: str = "both",
        fusion: str = "states",
        weight: float | None = None,
        grammar: str = "auto",
        random_state: int | None = 0,
        synchronise: bool = True,
        check_talker: bool = True,
        *,
        visual: VisualFeature | None = None,
        contexts: Sequence[Sequence[int]] = ((-8, -5, -3, -1, 0, 1, 3, 5, 8), (-8, -4, 0, 4, 8)),
        dimensions: Sequence[int] = (40, 60, 80),
        ridges: Sequence[float] = (0.01, 0.1, 0.01),
        priors: Sequence[float] = (5, 300),
        n_copies: int = 4,
        penalties: Sequence[float] = (5, 60),
        sharpness: float = 0.2,
        even_misfit: float = 0.8,
        steepness: float = 2.2,
        leading_weight: float = 0.75,
        faintest_speech: float = 40.0,
        delay_sharpness: float = 0.5,
        delay_evidence: float = 5.0,
    ):
        self.streams = streams
        self.fusion = fusion
        self.weight = weight
        self.grammar = grammar
        self.random_state = random_state
        self.synchronise = synchronise
        self.check_talker = check_talker
        self.visual = visual
        self.contexts = contexts
        self.dimensions = dimensions
        self.ridges = ridges
        self.priors = priors
        self.n_copies = n_copies
        self.penalties = penalties
        self.sharpness = sharpness
        self.even_misfit = even_misfit
        self.steepness = steepness
        self.leading_weight = leading_weight
        self.faintest_speech = faintest_speech
        self.delay_sharpness = delay_sharpness
        self.delay_evidence = delay_evidence

    def fit(self, clips: Sequence[Clip]) -> Self:
        """Learn the talker, the words and their order from clean clips with roughly timed word labels."""
        self._check_settings()
        if len(clips) < FEWEST_CLIPS:
            raise AVLibError(f"Training needs at least {FEWEST_CLIPS} labelled clips, not {len(clips)}.")
        require_words(clips)
        if silent := [clip.name for clip in clips if not clip.audio.any()]:
            raise AVLibError(f"Training needs sound, and these are silent: {', '.join(silent)}.")
        shared_sample_rate(clips)  # or else refuse before the slow part
        models = {}
        self.__dict__.pop("lips_", None)  # an earlier fit's
        hmms, alignments = align_words(clips)
        if self.streams != "audio":
            self.lips_ = fitted_copy(LipFeatures() if self.visual is None else self.visual, clips)
            seen = [visual_vectors(self.lips_, clip) for clip in progress(clips, "Reading lips")]
            shown = [clear_of(face_gaps(clip) | frozen_frames(clip), clip) for clip in clips]
            shown = learnable_frames(shown, alignments)
            models["video"] = self._stream_model(1).fit(seen, alignments, shown)
        if self.streams != "video":
            rng, heard = np.random.default_rng(self.random_state), [*map(sound_features, clips)]
            for _ in progress(range(self.n_copies), "Adding noise"):
                heard += map(sound_features, noisy_copies(clips, rng))
            alignments *= 1 + self.n_copies
            models["audio"] = self._stream_model(0).fit(heard, alignments)
        if self.streams == "both":
            seen = [models["video"].transform(x) for x in seen] * (1 + self.n_copies)
            joined = [np.hstack([models["audio"].transform(a), v]) for a, v in zip(heard, seen, strict=True)]
            models["joint"] = self._stream_model(2).fit(joined, alignments, shown * (1 + self.n_copies))

        self.hmms_, self.models_ = hmms, models
        self._learn_talker(clips)
        self.grammar_ = learn_grammar([word.text for word in clip.words] for clip in clips)
        self._rebuild()
        return self

    def transcribe(self, clip: Clip) -> list[Word]:
        """Return the words in the order spoken, timed in seconds by the sound. Silence has none."""
        return [Word(*found[:3]) for found in self._scored_words(clip)]

    def find_digits(self, clip: Clip) -> list[Detection]:
        """Return the digits among the words. A score is at most 0, which means that no frame disagreed."""
        if "digits" not in self.decoders_:
            raise AVLibError("No training clip had a digit in it: add clips that do.")
        return [found for found in self._scored_words(clip) if found.word in DIGITS]

    def audio_weights(self, clip: Clip) -> np.ndarray:
        """Return the audio's weight at each frame, shape (frames at 100 Hz,). The video has the rest.

        Unless `weight` fixes it, it follows the audio's misfit. It is 1 where the video is bridged or
        frozen, and 0 where the sound is missing or quite steady.
        """
        scores, weight = self._stream_scores(clip)
        return weight if len(weight) < STATES else self._decoder_and_weights(scores, weight)[1]

    def find_delay(self, clip: Clip) -> float:
        """Return the seconds by which the picture lags the sound, in whole video frames, or 0 if unsure.

        It is the delay at which both streams favour the same states.
        """
        sound, lips = self._features(clip, "joint")
        audio, video = self._scores("audio", sound), self._scores("video", lips)
        return self._delay(audio * sound_heard(clip)[:, None], video * _lips_seen(clip)[:, None]) / VIDEO_RATE

    def log_emissions(self, clip: Clip, stream: str) -> np.ndarray:
        """Return the "audio", "video" or "joint" model's sharpened log densities, shape (frames, states).

        They are those of the clip as it is, with no delay undone.
        """
        return self._scores(stream, *self._features(clip, stream))

    def _features(self, clip: Clip, stream: str) -> list[np.ndarray]:
        """Return the sound's features or the lips', or both for the "joint" model."""
        if stream not in self.models_:
            raise AVLibError(
                f"This recogniser has models for {', '.join(self.models_)}, but not for {stream!r}: "
                "fit it with streams='both'."
            )
        self._require_usable(clip)
        sound = [] if stream == "video" else [sound_features(clip)]
        return sound if stream == "audio" else [*sound, visual_vectors(self.lips_, clip)]

    def _scores(self, stream: str, *features: np.ndarray) -> np.ndarray:
        if stream == "joint":
            audio, video = self.models_["audio"], self.models_["video"]
            features = (np.hstack([audio.transform(features[0]), video.transform(features[1])]),)
        return np.multiply(self.models_[stream].log_emissions(*features), self.sharpness, dtype=np.float32)

    def _rebuild(self) -> None:
        super()._rebuild()
        require_consistent(
            len(self.grammar_.links) <= len(self.hmms_.phones_),
            *(model.hmms_.phones_ == self.hmms_.phones_ for model in self.models_.values()),
        )
        digit_penalty, restart_penalty = self.penalties
        self.decoders_ = {"sentences": WordDecoder(self.grammar_, self.hmms_, 0, restart_penalty)}
        if digits := [digit for digit in DIGITS if digit in self.grammar_.vocabulary]:
            self.decoders_["digits"] = WordDecoder(word_loop(digits), self.hmms_, digit_penalty)

    def _scored_words(self, clip: Clip) -> list[Detection]:
        streams, weight = self._stream_scores(clip)
        if len(weight) < STATES:
            return []
        decoder, weight = self._decoder_and_weights(streams, weight)
        scores = _mix(streams, weight)
        path = decoder.decode(scores)
        if path.log_probability - viterbi(self.hmms_.chain([SILENCE]), scores)[1] < self.faintest_speech:
            return []
        late = self.streams == "both" and self.fusion == "decisions"
        words = fuse_decisions(decoder, streams, weight, self.leading_weight) if late else path.words
        shortfalls = shortfall(scores, path.states)
        spans = [slice(round(word.start * FRAME_RATE), round(word.end * FRAME_RATE)) for word in words]
        return [Detection(*word, -float(shortfalls[s].mean())) for word, s in zip(words, spans, strict=True)]

    def _stream_scores(self, clip: Clip) -> tuple[list[np.ndarray], np.ndarray]:
        """Return one or two streams' scores, and the audio's weight: 0.5 wherever it is still open."""
        self._check_settings()
        if self.streams == "audio":
            scores = self.log_emissions(clip, "audio") * sound_heard(clip).any()
            return [scores], np.ones(len(scores))
        seen = _lips_seen(clip)
        if self.streams == "video":
            return [self.log_emissions(clip, "video") * seen[:, None]], np.zeros(len(seen))
        heard, (sound, lips) = sound_heard(clip), self._features(clip, "joint")
        audio, video = self._scores("audio", sound), self._scores("video", lips)
        audio[~heard], video[~seen] = 0, 0
        if self.synchronise and (late := STRIDE * self._delay(audio, video)):
            lips, video, seen = (undelayed(track, late) for track in (lips, video, seen))
            unfilmed = np.s_[-late:] if late > 0 else np.s_[:-late]
            video[unfilmed], seen[unfilmed] = 0, False
        if self.fusion == "features":
            return [self._scores("joint", sound, lips) * (heard | seen)[:, None]], np.full(len(seen), 0.5)
        return [audio, video], np.where(heard == seen, 0.5, heard)

    def _decoder_and_weights(
        self, streams: list[np.ndarray], weight: np.ndarray
    ) -> tuple[WordDecoder, np.ndarray]:
        """Choose the grammar, and then settle the open weights."""
        undecided = weight == 0.5
        if len(streams) == 2 and self.weight is not None:
            weight = np.where(undecided, self.weight, weight)
        if self.grammar == "auto":
            scores = _mix(streams, weight)
            decoder = max(self.decoders_.values(), key=lambda decoder: decoder.decode(scores).log_probability)
        elif self.grammar == "digits" and (
            unknown := [d for d in DIGITS if d not in self.grammar_.vocabulary]
        ):
            raise AVLibError(f"No training clip had the digits {', '.join(unknown)}: add clips with them.")
        else:
            decoder = self.decoders_[self.grammar]
        if len(streams) == 2 and self.weight is None:
            estimated = expit(self.steepness * (self.even_misfit - misfit(decoder, streams[0])))
            weight = np.where(undecided, estimated, weight)
        return decoder, weight

    def _delay(self, audio: np.ndarray, video: np.ndarray) -> int:
        """Return the picture's lag in video frames, from both streams' scores (frames at 100 Hz, states)."""
        agreement = agreements(*(self.delay_sharpness * scores[::STRIDE] for scores in (audio, video)))
        return best_delay(agreement, self.delay_evidence)

    def _stream_model(self, index: int) -> StreamModel:
        """Return the audio's model (0), the video's (1) or the joint one (2), not yet fitted."""
        context = (*self.contexts, (0,))[index]
        return StreamModel(context, self.dimensions[index], self.ridges[index], self.priors)


def _lips_seen(clip: Clip) -> np.ndarray:
    """Tell at which audio frames the video is neither bridged nor frozen, shape (frames at 100 Hz,)."""
    return clear_of(~live_frames(clip), clip)


def _mix(streams: list[np.ndarray], weight: np.ndarray) -> np.ndarray:
    if len(streams) == 1:
        return streams[0]
    share = weight[:, None].astype(np.float32)
    return share * streams[0] + (1 - share) * streams[1]
