import copy
import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from edits import faceless
from scipy.linalg import subspace_angles
from scipy.signal import resample_poly
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from avlib import AVLibError, MultiStreamRecognizer
from avlib.data import Word
from avlib.data.clip import PICTURE
from avlib.features import add_noise
from avlib.models import SILENCE, Alignment, edit_accuracy, viterbi
from avlib.models.grammar import Grammar, Link, WordDecoder, learn_grammar, word_loop, word_units
from avlib.recognition import DIGITS, splice, spliced_probes
from avlib.recognition.multistream.stream_model import StreamModel


@pytest.fixture(scope="module")
def fitted(corpus):
    return MultiStreamRecognizer().fit(corpus.train)


@pytest.fixture
def model(fitted):
    return copy.copy(fitted)


def texts(words):
    return [word[0] for word in words]


def score(model, clips):
    return 100 * edit_accuracy(
        [clip.text.split() for clip in clips], [texts(model.transcribe(c)) for c in clips]
    )


def frozen(clip):
    return replace(clip, **{name: getattr(clip, name)[:1].repeat(len(clip.mouths), 0) for name in PICTURE})


def allows(grammar, words):
    junctions = {0}
    for word in words:
        junctions = {link.target for link in grammar.links if link.source in junctions and link.word == word}
    return grammar.end in junctions


def test_a_fixed_pattern_gives_slots_and_a_free_one_a_loop():
    slots = learn_grammar([["go", "left"], ["look", "right"]])
    assert slots.choices() == {(0, 1): ["go", "look"], (1, 2): ["left", "right"]}
    assert learn_grammar([["one", "two"], ["two", "two", "one"]]) == word_loop(["one", "two"])


@pytest.mark.parametrize("seed", range(20))
def test_a_grammar_allows_its_training_sentences(seed):
    rng = np.random.default_rng(seed)
    sentences = [rng.integers(40, size=rng.integers(1, 6)).astype(str).tolist() for _ in range(3)]
    assert all(allows(learn_grammar(sentences), words) for words in sentences)


@pytest.mark.parametrize("seed", range(5))
def test_decoding_agrees_with_trying_every_sentence(fitted, seed):
    slots, hmms = (["bin", "lay", "set"], ["two", "nine"]), fitted.hmms_
    grammar = Grammar(tuple(Link(i, word, i + 1) for i, words in enumerate(slots) for word in words), 2)
    scores = np.random.default_rng(seed).normal(size=(40, len(hmms.stay_)))
    scores[:, hmms.chain([SILENCE]).states] = -1000
    best = max(
        itertools.product(*slots),
        key=lambda words: viterbi(hmms.chain([u for w in words for u in word_units(w)]), scores)[1],
    )
    assert texts(WordDecoder(grammar, hmms).decode(scores).words) == list(best)


def test_the_projection_spans_scikit_learns_discriminants():
    rng = np.random.default_rng(0)
    states = np.arange(600) // 100
    x = (rng.normal(size=(600, 8)) + rng.normal(size=(6, 8))[states]) @ rng.normal(size=(8, 8))
    model = StreamModel(n_components=3, ridge=0).fit([x], [Alignment(np.repeat(["A", "B"], 300), states)])
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(x, states)
    assert subspace_angles(model.projection_, peer.scalings_[:, :3]).max() < 1e-3


def test_only_the_usable_frames_are_learned_from():
    rng = np.random.default_rng(0)
    path = Alignment(np.repeat(["A", "B"], 300), np.arange(600) // 100)
    x, usable = rng.normal(size=(600, 8)) + rng.normal(size=(6, 8))[path.states], rng.random(600) < 0.7
    marked = StreamModel(n_components=3).fit([np.where(usable[:, None], x, 99)], [path], [usable])
    cut = StreamModel(n_components=3).fit([x[usable]], [path.only(usable)])
    np.testing.assert_allclose(marked.log_emissions(x), cut.log_emissions(x), rtol=1e-6)


class Brightness:
    """A feature that looks at one frame at a time, and learns nothing."""

    def fit(self, clips):
        return self

    def transform(self, clip):
        return clip.mouths.mean(axis=2)[:, ::8]


@pytest.mark.parametrize("bridged", [True, False])
def test_fit_learns_no_lips_from_a_gap_or_a_frozen_picture(corpus, bridged):
    def fitted_with(grey):
        spoilt = [faceless(clip, slice(15, 60 if bridged else 15)) for clip in corpus.train[:5]]
        for clip in spoilt:
            clip.mouths[15:60] = 128
            clip.mouths[25:50] = grey  # far from the edges, which the context reaches over
        return MultiStreamRecognizer(visual=Brightness(), n_copies=0).fit([*corpus.train[:5], *spoilt])

    dark, light = fitted_with(20), fitted_with(230)
    for stream in ("video", "joint"):
        scores = (model.log_emissions(corpus.train[0], stream) for model in (dark, light))
        np.testing.assert_allclose(*scores, rtol=1e-3, atol=1e-2)


def test_a_word_that_is_never_seen_is_named(corpus):
    seen = [clip for clip in corpus.train if "five" not in clip.text][:5]
    hidden = faceless(next(clip for clip in corpus.train if "five" in clip.text), slice(15, 70))
    with pytest.warns(UserWarning, match="V in five"):
        model = MultiStreamRecognizer(n_copies=0).fit([*seen, hidden])
    assert texts(model.transcribe(seen[0])) == seen[0].text.split()


def test_words_and_their_times(model, corpus):
    clips = corpus.test[:20]
    assert score(model, clips) > 92
    found = [word[1:] for clip in clips for word in model.transcribe(replace(clip, words=(), name=""))]
    errors = np.abs(np.array(found) - [word[1:] for clip in clips for word in clip.words])
    assert np.percentile(errors, 90) < 0.06
    (digit,) = model.find_digits(clips[0])
    assert digit[:3] == model.transcribe(clips[0])[4]
    assert digit.word == clips[0].words[4].text


@pytest.mark.parametrize("fusion", ["states", "features", "decisions"])
def test_the_lips_help_in_noise(model, corpus, fusion):
    clips = [add_noise(clip, "babble", -5, corpus.test, i) for i, clip in enumerate(corpus.test[:20])]
    assert (
        score(model.set_params(fusion=fusion), clips)
        > 80
        > 60
        > score(model.set_params(streams="audio"), clips)
    )


@pytest.mark.parametrize("kind", ["white", "babble", "voice"])
def test_the_weight_falls_with_the_snr(model, corpus, kind):
    clips = [add_noise(corpus.test[0], kind, snr, corpus.test) for snr in (40, 5, -10)]
    clean, noisy, drowned = (model.audio_weights(clip).mean() for clip in clips)
    assert 1 > clean > noisy > drowned > 0


@pytest.mark.parametrize(("weight", "streams"), [(0, "video"), (1, "audio")])
def test_an_extreme_weight_is_one_stream(model, corpus, weight, streams):
    clip = add_noise(corpus.test[1], "white", 5)
    assert model.set_params(weight=weight).transcribe(clip) == model.set_params(streams=streams).transcribe(
        clip
    )


def test_a_missing_stream_leaves_the_other(model, corpus):
    clip = corpus.test[2]
    lost = replace(clip, bridged=~clip.bridged)
    still, mute = map(model.transcribe, (frozen(clip), clip.with_audio(0 * clip.audio)))
    with pytest.warns(UserWarning, match="shows no mouth"):
        blind = model.transcribe(lost)
    assert len(still) == len(mute) == 6
    assert still == blind == model.set_params(streams="audio").transcribe(clip)
    assert mute == model.set_params(streams="video").transcribe(clip)


@pytest.mark.parametrize("grammar", ["auto", "digits"])
def test_digit_strings(model, corpus, grammar):
    assert score(model.set_params(grammar=grammar), spliced_probes(corpus.test, 6)) > 85


@pytest.mark.parametrize("fusion", ["states", "features", "decisions"])
@pytest.mark.parametrize("frames", [-8, 5])
def test_a_delay_is_found_and_undone(model, corpus, fusion, frames):
    clips, _ = corpus.test[:6], model.set_params(fusion=fusion)
    shifted = [clip.with_delay(frames / 25) for clip in clips]
    delays = [model.find_delay(clip) for clip in clips + shifted]
    np.testing.assert_allclose(delays, [0] * 6 + [frames / 25] * 6, atol=0.041)  # to one frame
    assert score(model, shifted) >= score(model, clips) - 3
    undone = [model.find_digits(clip)[0] for clip in shifted]
    assert np.mean([abs(d.start - clip.words[4].start) for d, clip in zip(undone, clips, strict=True)]) < 0.04
    model.set_params(synchronise=False)
    left = [digit.score for clip in shifted for digit in model.find_digits(clip)]
    assert np.mean(left) < np.mean([digit.score for digit in undone])


def test_no_delay_is_found_without_both_streams(model, corpus):
    clip = corpus.test[0].with_delay(5 / 25)
    assert model.find_delay(frozen(clip)) == model.find_delay(clip.with_audio(0 * clip.audio)) == 0


def test_several_sentences_in_one_clip(model, corpus):
    clips = corpus.test[:4]
    tracks = {name: np.concatenate([getattr(c, name) for c in clips]) for name in ("audio", *PICTURE)}
    assert score(model, [replace(clips[0], words=sum((c.words for c in clips), ()), **tracks)]) > 85


@pytest.mark.parametrize(
    "settings",
    [{}, {"streams": "audio"}, {"streams": "video"}, {"fusion": "features"}, {"fusion": "decisions"}],
)
def test_no_speech_gives_no_words(model, corpus, settings):
    clip, _ = frozen(corpus.test[0]), model.set_params(**settings)
    hiss = np.random.default_rng(0).normal(size=len(clip.audio))
    short = [
        replace(clip, audio=clip.audio[:n], **{t: getattr(clip, t)[:1] for t in PICTURE}) for n in (1, 300)
    ]
    for empty in (clip.with_audio(0 * hiss), clip.with_audio(hiss), *short):
        assert model.transcribe(empty) == []
        assert np.isfinite(model.audio_weights(empty)).all()


def test_level_and_pickling_change_nothing(model, corpus):
    clip = add_noise(corpus.test[3], "white", 5)
    assert pickle.loads(pickle.dumps(model)).transcribe(
        clip.with_audio(clip.audio / 1000)
    ) == model.transcribe(clip)


def test_training_on_digit_strings_is_repeatable(corpus):
    train, probes = spliced_probes(corpus.train, 15, ["random"]), spliced_probes(corpus.test, 4)
    first, second = (MultiStreamRecognizer("audio").fit(train) for _ in range(2))
    assert first.grammar_ == word_loop(sorted(DIGITS))
    assert score(first, probes) > 85
    assert first.find_digits(probes[0]) == second.find_digits(probes[0])
    with pytest.raises(AVLibError, match="streams='both'"):
        first.set_params(streams="both").transcribe(probes[0])


def test_bad_settings_and_input(model, corpus):
    clip = corpus.test[0]
    for settings in (
        {"streams": "lips"},
        {"fusion": "late"},
        {"grammar": None},
        {"weight": 2},
        {"weight": "x"},
    ):
        with pytest.raises(AVLibError, match=next(iter(settings))):
            MultiStreamRecognizer(**settings).fit(corpus.train)
    for call in (MultiStreamRecognizer().transcribe, MultiStreamRecognizer().find_digits):
        with pytest.raises(AVLibError, match="not fitted"):
            call(clip)
    with pytest.raises(AVLibError, match="sample_rate=8000"):
        model.transcribe(replace(clip, sample_rate=16000))
    for clips, message in (
        ([], "at least"),
        ([replace(clip, words=())] * 5, "labels"),
        ([clip.with_audio(0 * clip.audio)] * 5, "silent"),
        ([replace(clip, audio=clip.audio[:900] + 1)] * 5, "too short"),
        ([replace(clip, words=(Word("qzqz", 1, 2),))] * 5, "qzqz"),
    ):
        with pytest.raises(AVLibError, match=message):
            MultiStreamRecognizer().fit(clips)


def test_missing_digits_are_named(corpus):
    clips = [splice(corpus.train, ["bin", "red"], random_state=seed) for seed in range(5)]
    model = MultiStreamRecognizer("audio").fit(clips)
    with pytest.raises(AVLibError, match="had a digit"):
        model.find_digits(clips[0])
    with pytest.raises(AVLibError, match="zero, one"):
        model.set_params(grammar="digits").transcribe(clips[0])


def test_16_khz(corpus):
    wide = [replace(c, audio=resample_poly(c.audio, 2, 1), sample_rate=16000) for c in corpus.train[:70]]
    assert score(MultiStreamRecognizer().fit(wide[:60]), wide[60:]) > 80
