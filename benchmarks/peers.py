"""Each piece of work beside its fastest peer: the same input, one thread, and answers that agree."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import librosa
import numpy as np
import python_speech_features as psf
from dtaidistance.subsequence.dtw import subsequence_alignment
from scipy.fft import dct
from tslearn.metrics import dtw_subsequence_path

import avlib
from avlib import Clip, cached
from avlib.data import Corpus, join_clips
from avlib.features import AppearanceModel, add_noise, log_filterbank, mfcc, observations
from avlib.features.appearance import with_skin
from avlib.models import JointGMMRegressor, PhoneHMMs, edit_accuracy, transcribe
from avlib.recognition import subsequence_dtw
from benchmarks import first_paper, usual_tools
from benchmarks.processes import empty_cache
from benchmarks.timing import cpu_seconds, duration
from benchmarks.videos import joined_video

SIZES = ("one clip", "the test clips", "ten clips long")


class Contest(NamedTuple):
    """Functions that all take what `prepare` makes of a clip, and a test that two answers agree."""

    work: str
    target: int
    prepare: Callable[[Clip], Any]
    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]]
    agree: Callable[[Any, Any], bool]
    share: float = 1.0  # of the inputs on which they must


def correlated(least: float) -> Callable[[np.ndarray, np.ndarray], bool]:
    """Return a test that two arrays correlate at least this well over their shared rows."""
    return lambda ours, theirs: np.corrcoef(ours.ravel(), theirs[: len(ours)].ravel())[0, 1] > least


def building_blocks(corpus: Corpus) -> Iterator[Contest]:
    """Yield the contests between single steps."""

    def psf_mfcc(audio: np.ndarray) -> np.ndarray:
        energies, _ = psf.fbank(
            32768 * np.pad(audio, 100), 8000, nfilt=23, nfft=256, lowfreq=64, winfunc=np.hamming
        )
        return dct(np.log(256 * energies))[:, :13] / 2

    def librosa_mfcc(audio: np.ndarray) -> np.ndarray:
        return librosa.feature.mfcc(S=usual_tools.librosa_filterbank(audio).T, n_mfcc=13, norm=None).T / 2

    peers = {"librosa": librosa_mfcc, "python_speech_features": psf_mfcc}
    yield Contest(
        "Filterbank and MFCCs",
        2,
        lambda c: c.audio,
        lambda x: mfcc(log_filterbank(x)),
        peers,
        correlated(0.999),
    )

    aam = cached(AppearanceModel().fit, corpus.train)
    energies = [log_filterbank(clip.audio) for clip in corpus.train]
    gmm = cached(
        JointGMMRegressor(8).fit, np.vstack([aam.transform(c) for c in corpus.train]), np.vstack(energies)
    )
    peers = {"gmr": lambda V: usual_tools.gmr_predict(gmm, V)}
    yield Contest("Weighted MAP estimate", 3, aam.transform, gmm.predict, peers, np.allclose)

    hmms = cached(PhoneHMMs().fit, [*map(observations, energies)], [transcribe(c.text) for c in corpus.train])
    model = usual_tools.hmmlearn_model(hmms, hmms.loop())
    yield Contest(
        "Viterbi over the phone loop",
        3,
        lambda clip: observations(log_filterbank(clip.audio)),
        lambda heard: hmms.decode(heard).states,
        {"hmmlearn": lambda heard: model.decode(heard)[1]},
        lambda ours, theirs: np.mean(ours[:-50] == theirs[:-50]) > 0.95,  # hmmlearn may end in mid-phone
    )

    word = mfcc(energies[0])[130:165].astype(float)
    yield Contest(
        "Subsequence DTW",
        2,
        lambda clip: mfcc(log_filterbank(clip.audio)).astype(float),
        lambda probe: subsequence_dtw(word, probe, diagonal_weight=1, squared=True)[0].min() ** 0.5,
        {
            "dtaidistance": lambda probe: (
                subsequence_alignment(word, probe, penalty=0, use_c=True).matching_function().min()
                * len(word)
            ),
            "librosa": lambda probe: (
                librosa.sequence.dtw(word.T, probe.T, metric="sqeuclidean", subseq=True, backtrack=False)[
                    -1
                ].min()
                ** 0.5
            ),
            "tslearn": lambda probe: dtw_subsequence_path(word, probe)[1],
        },
        np.isclose,
    )

    yield Contest(
        "AAM texture warp",
        2,
        lambda clip: (clip.mouths, with_skin(clip.landmarks)),
        lambda frames: aam.warp_(*frames),
        {"OpenCV": lambda frames: usual_tools.remapped_textures(aam.warp_, *frames)},
        lambda ours, theirs: np.allclose(ours, theirs, atol=0.05),
    )


def systems(corpus: Corpus) -> Iterator[Contest]:
    """Yield the contests between whole systems. These differ by design, so each must only do the job."""
    from scripts.record_enhancer_peers import run_rnnoise
    from scripts.record_pocketsphinx import pcm, sphinx_decoder, sphinx_words

    enhancer = avlib.AudioVisualEnhancer.pretrained()
    yield Contest(
        "`AudioVisualEnhancer.enhance`",
        2,
        lambda clip: add_noise(clip, "white", 10),
        enhancer.enhance,
        {"RNNoise": run_rnnoise},
        correlated(0.5),
        share=0.8,  # RNNoise now and then removes most of the speech
    )

    recognizer = cached(avlib.MultiStreamRecognizer().fit, corpus.train)
    decoder = sphinx_decoder(recognizer.grammar_, repeating=True)
    yield Contest(
        "`MultiStreamRecognizer.transcribe`",
        2,
        lambda clip: (clip, pcm(clip)),
        lambda both: [word.text for word in recognizer.transcribe(both[0])],
        {"PocketSphinx": lambda both: sphinx_words(decoder, both[1])},
        lambda ours, theirs: edit_accuracy([ours], [theirs]) >= 0.5,
        share=0.8,
    )


def race(contest: Contest, clips: list[Clip]) -> tuple[str, str, str, str]:
    """Return our time, the fastest peer, its time, and the ratio."""
    inputs, times = [contest.prepare(clip) for clip in clips], {}
    contest.ours(inputs[0])
    our_time, ours = cpu_seconds(lambda: [*map(contest.ours, inputs)])
    for name, peer in contest.peers.items():
        peer(inputs[0])
        times[name], theirs = cpu_seconds(lambda peer=peer: [*map(peer, inputs)])
        agreed = np.mean([*map(contest.agree, ours, theirs, strict=True)])
        assert agreed >= contest.share, f"{contest.work}: {name} agrees on only {agreed:.0%} of the inputs"
    fastest = min(times, key=times.__getitem__)
    return duration(our_time), fastest, duration(times[fastest]), f"{times[fastest] / our_time:.1f}"


def tracking(corpus: Corpus) -> Iterator[tuple[str, ...]]:
    """Time `load_clip` from an empty cache, against the length of what it loads."""
    if corpus.simulated:
        return  # it has no video files
    videos = [clip.sources[0].path for clip in corpus.test]

    def load(paths: list[Path]) -> float:
        with empty_cache():
            return sum(avlib.load_clip(path).duration for path in paths)

    with tempfile.TemporaryDirectory() as scratch:
        long = joined_video(Path(scratch) / "long.mp4", corpus.test[:10])
        for size, paths in zip(SIZES, (videos[:1], videos, [long]), strict=True):
            seconds, length = cpu_seconds(lambda paths=paths: load(paths))
            yield "`load_clip` with tracking", size, *beside_real_time(seconds, length), "5"


def beside_real_time(seconds: float, length: float) -> tuple[str, str, str, str]:
    """Return the columns of `race`, for work that has no peer."""
    return duration(seconds), "real time", duration(length), f"{length / seconds:.1f}"


def measure(corpus: Corpus) -> Iterator[tuple[str, ...]]:
    """Yield the table."""
    yield "Work", "Input", "avlib", "Fastest peer", "Its time", "Times as fast", "Target"
    inputs = corpus.test[:1], corpus.test, [join_clips(corpus.test[:10])]
    for contest in (*building_blocks(corpus), *systems(corpus)):
        for size, clips in zip(SIZES, inputs, strict=True):
            yield contest.work, size, *race(contest, clips), str(contest.target)
    matcher = cached(avlib.TemplateMatcher().fit, corpus.train)
    for size, clips in zip(SIZES, inputs, strict=True):
        noisy = [add_noise(clip, "white", 10) for clip in clips]
        matcher.find_digits(noisy[0])  # so that numba's compiling is not timed
        seconds, _ = cpu_seconds(lambda noisy=noisy: [*map(matcher.find_digits, noisy)])
        times = beside_real_time(seconds, sum(clip.duration for clip in clips))
        yield "`TemplateMatcher.find_digits`", size, *times, "50"
    yield from tracking(corpus)
    (our_time, ours), (their_time, theirs) = (
        cpu_seconds(lambda u=u: first_paper.tables(corpus, u)) for u in (False, True)
    )
    assert np.allclose(ours, theirs, rtol=0.03), (ours, theirs)
    times = duration(our_time), "the peers above", duration(their_time), f"{their_time / our_time:.1f}"
    yield (
        "The first paper, from landmarks to both tables",
        f"{len(corpus.train + corpus.test)} clips",
        *times,
        "2",
    )
