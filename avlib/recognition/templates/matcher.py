"""The digit finder of Pachoud et al. See chapters 10 and 11."""

import itertools
import math
from collections.abc import Callable, Collection, Sequence
from typing import ClassVar, Self

import numpy as np
from scipy.ndimage import maximum_filter1d

from avlib.data.clip import Clip, shared_sample_rate
from avlib.data.tracks import undelayed
from avlib.data.units import VIDEO_RATE
from avlib.errors import AVLibError
from avlib.estimator import require_consistent
from avlib.features.gaps import face_gaps, warn_if_faceless
from avlib.features.level import estimate_levels
from avlib.models.lexicon import DIGITS
from avlib.models.one_talker import OneTalkerSystem
from avlib.progress import progress
from avlib.recognition.delay import DELAYS, agreements, best_delay
from avlib.recognition.scoring import Detection
from avlib.recognition.templates.cuboids import REGIONS, space_time_gradients
from avlib.recognition.templates.library import TEMPLATES_PART, Templates, cut_templates
from avlib.recognition.templates.matching import audio_terms, mouth_size, visual_terms
from avlib.recognition.templates.vote import (
    BIN,
    REACH,
    Tally,
    count_votes,
    peak_detections,
    rivals_claim,
    shared_votes,
    single_votes,
)
from avlib.settings import AMOUNT, COUNT, POSITIVE, SHARE, number, one_of, some_of

TERMS = ("descriptor", "displacement", "dtw")
MATCHER_REPAIRS = ("sharing", "rivals", "veto", "sigmas", "size", "noise", "reliability")
GAP_MARGIN = 2  # frames; a template whose middle is this near a gap in the video lies largely inside it
BLOCK_FRAMES = 200  # a longer probe is matched in pieces, each with its own estimate of the noise


class TemplateMatcher(OneTalkerSystem):
    """Finds spoken digits by matching macro-cuboids and time-windows of MFCCs, and letting them vote.

    It learns one talker from clean clips with timed words, and knows no grammar. After ``fit``,
    ``set_params`` can change every setting but `per_digit`, `per_rival`, `dimensions`, `phases` and
    `shrinkage`. The defaults were chosen on GRID talker 1's validation clips.

    Where a clip shows no face, the sound votes alone, and ``streams="video"`` finds nothing. A warning says
    so if that is most of the clip.

    Parameters
    ----------
    streams : {"both", "audio", "video"}
    terms : collection of str
        The factors of eq. 2 that count: any of ``"descriptor"``, ``"displacement"`` and ``"dtw"``.
    repairs : collection of str
        ``()`` with ``dimensions=None`` is the paper's system, as we read it. The default is all of these:

        - ``"sharing"``: templates compete for a vote at every position, instead of voting once each.
        - ``"rivals"``: pauses and the training clips' other words compete too.
        - ``"veto"``: a digit must also outvote the best of those words near it.
        - ``"sigmas"``: distances are measured against those of the closest templates at that moment,
          and the cepstra get more even scales.
        - ``"size"``: the grid of cuboids is scaled to the probe's mouth.
        - ``"noise"``: the noise heard in the probe is added to the templates.
        - ``"reliability"``: the audio's weight follows the probe's estimated SNR.
    threshold : float
        The share of the votes that a digit must pass. Raising it trades insertions for deletions.
    per_digit, per_rival : int
        The most templates that are kept of each digit, and of each other word.
    dimensions : int or None
        How many of a descriptor's 48 are left after projection by LDA. With None there is no projection, as
        in the paper.
    synchronise : bool
        Undo a steady delay of up to 0.32 s between picture and sound: see `find_delay`.
    check_talker : bool
        Raise an `AVLibError` for a clip whose face is in none of the training clips.
    phases : int
        The projection learns to tell this many moments of each word apart, since a word's mouth changes.
    shrinkage : float
        The projection's ridge, as a share of the mean variance within classes. A word has few takes.
    sharpness, field : float
        For ``"sharing"``. The usual margin is that of the leader over the template that the share `field`
        of them outranks. One that trails by so much gets ``exp(-sharpness)`` of the leader's votes.
    overlap : float
        The share of a digit that may lie inside surer ones, because its ends are only estimates.
    veto_weight : float
        For ``"veto"``, what a rival's votes are multiplied by. Raising it trades insertions for deletions.
    veto_context : int
        They are also multiplied by the rivals' part of all words' votes within this many frames, which is
        about a sentence. Or else a string of digits would lose some to the letters that they resemble.
    nearest_share : float
        For ``"sigmas"``, the share of the templates' frames that count as the closest.
    lifter : float
        For ``"sigmas"``, cepstrum n is scaled by n + 1 to this power, or else loudness and tilt would
        outweigh the formants.
    masking : float
        For ``"noise"``, the share of the noise that both sides get as a floor, which hides its flicker.
    audio_weight : float
        For ``"reliability"``, the weight of wholly reliable sound beside the video's 1.
    reliability_curve : sequence of (float, float)
        Reliability at rising peak SNRs in dB. A second voice leaves gaps as deep as 30 dB, hence the plateau.
    delay_sharpness, delay_evidence : float
        Where a delay is judged: the factor that turns terms into log scores, and the margin that a delay
        must win by. Most recordings are in step, so a doubtful one is left alone.

    Attributes
    ----------
    templates_ : Templates
    faces_ : KnownFaces
    trained_on_ : str
        The first training clips' names.
    sample_rate_ : int

    Examples
    --------
    >>> corpus = avlib.data.load_practice_corpus()
    >>> matcher = avlib.TemplateMatcher(per_rival=2).fit(corpus.train[:50])
    >>> probe = avlib.recognition.splice(corpus.test, ["three", "one"])
    >>> [digit.word for digit in matcher.find_digits(probe)]
    ['three', 'one']
    """

    _rules: ClassVar = {
        "streams": one_of("audio", "video", "both"),
        "terms": some_of(*TERMS),
        "repairs": some_of(*MATCHER_REPAIRS),
        "threshold": number(0, 0.999),
        "dimensions": number(1, 48, whole=True).or_none(),
        "overlap": SHARE,
        "reliability_curve": number().several(2).several(),
        **dict.fromkeys(("per_rival", "veto_context"), number(0, whole=True)),
        **dict.fromkeys(("per_digit", "phases"), COUNT),
        **dict.fromkeys(("field", "nearest_share"), number(0.001, 0.5)),
        **dict.fromkeys(("sharpness", "audio_weight", "delay_sharpness"), POSITIVE),
        **dict.fromkeys(("shrinkage", "lifter", "masking", "veto_weight", "delay_evidence"), AMOUNT),
    }
    _parts: ClassVar = OneTalkerSystem._parts | {"templates_": TEMPLATES_PART}

    def __init__(
        self,
        streams: str = "both",
        terms: Collection[str] = TERMS,
        repairs: Collection[str] = MATCHER_REPAIRS,
        threshold: float = 0.1,
        per_digit: int = 30,
        per_rival: int = 8,
        dimensions: int | None = 10,
        synchronise: bool = True,
        check_talker: bool = True,
        *,
        phases: int = 5,
        shrinkage: float = 0.1,
        sharpness: float = 14.0,
        field: float = 0.1,
        overlap: float = 0.4,
        veto_weight: float = 1.3,
        veto_context: int = 50,
        nearest_share: float = 0.01,
        lifter: float = 0.4,
        masking: float = 0.5,
        audio_weight: float = 2.5,
        reliability_curve: Sequence[Sequence[float]] = ((-1, 0), (9, 0.4), (30, 0.5), (40, 1)),
        delay_sharpness: float = 4.0,
        delay_evidence: float = 5.0,
    ):
        self.streams = streams
        self.terms = terms
        self.repairs = repairs
        self.threshold = threshold
        self.per_digit = per_digit
        self.per_rival = per_rival
        self.dimensions = dimensions
        self.synchronise = synchronise
        self.check_talker = check_talker
        self.phases = phases
        self.shrinkage = shrinkage
        self.sharpness = sharpness
        self.field = field
        self.overlap = overlap
        self.veto_weight = veto_weight
        self.veto_context = veto_context
        self.nearest_share = nearest_share
        self.lifter = lifter
        self.masking = masking
        self.audio_weight = audio_weight
        self.reliability_curve = reliability_curve
        self.delay_sharpness = delay_sharpness
        self.delay_evidence = delay_evidence

    def fit(self, clips: Sequence[Clip]) -> Self:
        """Cut templates out of clean, labelled clips, which must say every digit at least twice."""
        self._check_settings()
        shared_sample_rate(clips)  # or else refuse before the slow part
        self.templates_ = cut_templates(
            clips, self.per_digit, self.per_rival, self.dimensions, self.phases, self.shrinkage
        )
        self._learn_talker(clips)
        return self

    def find_digits(self, clip: Clip) -> list[Detection]:
        """Return the digits in a clip, in time order. A score is a share of the votes, from 0 to 1.

        The list is empty for a still and silent talker, and for a clip shorter than every digit's template.
        Lips that move without a sound are read, unless `streams` is ``"audio"``. Times are the sound's.
        """
        tally = self._in_step(self._count, clip)
        return peak_detections(tally.digits, tally.lengths, self._thresholds(tally), self.overlap)

    def predict(self, clips: Sequence[Clip]) -> list[list[Detection]]:
        """Return `find_digits` of each clip."""
        return [self.find_digits(clip) for clip in progress(clips, "Finding digits")]

    def histograms(self, clip: Clip) -> np.ndarray:
        """Return each digit's share of the votes at each video frame, shape (10, frames)."""
        return self._in_step(self._count, clip).digits

    def thresholds(self, clip: Clip) -> np.ndarray:
        """Return the share that a digit must pass, shape (frames,): `threshold`, or more under a veto."""
        return self._thresholds(self._in_step(self._count, clip))

    def find_delay(self, clip: Clip) -> float:
        """Return the seconds by which the picture lags the sound, in whole video frames, or 0 if unsure.

        It is the delay at which both streams favour the same templates. That takes both streams, and the
        ``"sigmas"`` repair to put them on one scale, so the paper's system never finds one.
        """
        _, agreement = self._count(self._templates_for(clip), clip.audio, clip.mouths, _seen(clip))
        return best_delay(agreement, self.delay_evidence) / VIDEO_RATE

    def log_probabilities(self, clip: Clip) -> np.ndarray:
        """Return the log of eq. 2 per cuboid, without its constant factor, for a clip of some seconds.

        Returns
        -------
        ndarray, shape (templates, 30, frames)
            For each of `templates_` (the digits' alone without ``"rivals"``), each of its `macro_cuboids`,
            and each frame on which the template's middle may lie. In and beside a stretch without a face,
            only the audio's factor counts.
        """
        return self._in_step(self._match, clip)

    def _rebuild(self) -> None:
        super()._rebuild()
        require_consistent(set(DIGITS) <= set(self.templates_.words))

    def _in_step[Result](self, compute: Callable[..., tuple[Result, np.ndarray]], clip: Clip) -> Result:
        """Return the result of `_count` or `_match`: of a second call, if the first one finds a delay."""
        templates, seen = self._templates_for(clip), _seen(clip)
        *visual, dtw = self._active_terms()
        if any(visual):
            outcome = "goes by the sound alone" if dtw else "finds nothing"
            warn_if_faceless(clip, f"this TemplateMatcher {outcome}")
        result, agreement = compute(templates, clip.audio, clip.mouths, seen)
        if self.synchronise and (delay := best_delay(agreement, self.delay_evidence)):
            result, _ = compute(templates, clip.audio, undelayed(clip.mouths, delay), undelayed(seen, delay))
        return result

    def _count(
        self, templates: Templates, audio: np.ndarray, mouths: np.ndarray, seen: np.ndarray
    ) -> tuple[Tally, np.ndarray]:
        """Return the votes for each word, and the streams' `agreements`."""
        frames, agreement = len(mouths), np.zeros(len(DELAYS))
        tally = Tally.empty(frames)
        if frames < templates.without_rivals().lengths.min():
            return tally, agreement
        hop, margin = self.sample_rate_ // VIDEO_RATE, templates.lengths.max() // 2 + REACH + BIN
        edges = np.linspace(0, frames, math.ceil(frames / BLOCK_FRAMES) + 1).astype(int)
        for start, stop in progress(list(itertools.pairwise(edges)), "Matching templates", delay=3):
            first, last = max(start - margin, 0), stop + margin
            block, shown = (templates, audio[first * hop : last * hop], mouths[first:last]), seen[first:last]
            log_p, agreed = self._match(*block, shown)
            agreement += agreed
            if shown.all() or not shown.any():
                votes = self._vote(templates, log_p)
            else:  # one stream's scores are on another scale than two streams', so they vote apart
                votes = self._vote(templates, self._match(*block, np.zeros_like(shown))[0])
                votes[:, shown] = self._vote(templates, log_p[..., shown])
            for whole, part in zip(
                tally, count_votes(votes, templates.words, templates.lengths), strict=True
            ):
                whole[..., start:stop] = part[..., start - first : stop - first]
        return tally, agreement

    def _thresholds(self, tally: Tally) -> np.ndarray:
        weight = self.veto_weight if "veto" in self.repairs else 0
        return np.maximum(self.threshold, weight * rivals_claim(tally, self.veto_context))

    def _vote(self, templates: Templates, log_p: np.ndarray) -> np.ndarray:
        """Return each template's votes, shape (templates, positions). Without evidence there are none."""
        if not log_p.any():
            return np.zeros_like(log_p[:, 0])
        if "sharing" in self.repairs:
            return shared_votes(log_p, self.sharpness, self.field)
        return single_votes(log_p) / (templates.words == templates.words[:, None]).sum(1)[:, None]

    def _match(
        self, templates: Templates, audio: np.ndarray, mouths: np.ndarray, seen: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the `log_probabilities`, and the `agreements` of the whole templates' two scores."""
        descriptor, displacement, dtw = self._active_terms()
        nearest_share = self.nearest_share if "sigmas" in self.repairs else None
        agreement = np.zeros(len(DELAYS))
        log_p = np.zeros((*templates.windows.shape[:2], len(REGIONS), len(mouths)), np.float32)
        if looking := (descriptor or displacement) and seen.any():
            gradients = space_time_gradients(mouths)
            size = mouth_size(templates, gradients[:, seen]) if "size" in self.repairs else 1.0
            log_p -= visual_terms(templates, gradients, size, descriptor, displacement, nearest_share)
            log_p[..., ~seen] = 0
        if dtw:
            sound = estimate_levels(audio, self.sample_rate_)
            reliability = np.interp(sound.peak_snr, *np.transpose(sorted(map(tuple, self.reliability_curve))))
            weight = self.audio_weight * float(reliability) if "reliability" in self.repairs else 1.0
            if weight and audio.any():
                masking = self.masking if "noise" in self.repairs else None
                heard = audio_terms(templates, sound, len(mouths), masking, nearest_share, self.lifter)
                if nearest_share and looking:
                    scores = -heard[:, 0].T, log_p[:, 0, 0].T
                    agreement = agreements(*(self.delay_sharpness * stream for stream in scores))
                log_p -= weight * heard[:, :, None]
        return log_p.reshape(len(log_p), -1, len(mouths)), agreement

    def _templates_for(self, clip: Clip) -> Templates:
        self._check_settings()
        self._require_usable(clip)
        return self.templates_ if "rivals" in self.repairs else self.templates_.without_rivals()

    def _active_terms(self) -> list[bool]:
        left_out = {"video": ("dtw",), "audio": ("descriptor", "displacement"), "both": ()}[self.streams]
        return [term in self.terms and term not in left_out for term in TERMS]

    def _check_settings(self) -> None:
        super()._check_settings()
        if not any(self._active_terms()):
            raise AVLibError(f"With streams={self.streams!r}, terms={self.terms!r} leaves nothing to match.")


def _seen(clip: Clip) -> np.ndarray:
    """Tell at which positions the lips count, shape (frames,)."""
    return ~maximum_filter1d(face_gaps(clip), 2 * GAP_MARGIN + 1)
