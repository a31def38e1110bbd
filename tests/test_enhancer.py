import copy
import pickle
import subprocess
import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import lfilter, resample_poly
from sklearn.base import clone

import avlib
from avlib import AudioVisualEnhancer, AVLibError
from avlib.data import join_clips
from avlib.enhancement import quality
from avlib.enhancement.mask.enhancer import PRETRAINED
from avlib.enhancement.mask.takes import faster
from avlib.features import add_noise, mix

pytestmark = pytest.mark.filterwarnings("ignore:.*goes by the sound")


@pytest.fixture(scope="module")
def pretrained():
    return AudioVisualEnhancer.pretrained()


@pytest.fixture(scope="module")
def blind():
    return AudioVisualEnhancer.pretrained("audio")


@pytest.fixture(scope="module")
def adapted(corpus):
    return AudioVisualEnhancer().fit([replace(clip, name="clip", words=()) for clip in corpus.train[:30]])


@pytest.fixture(scope="module")
def noisy(corpus):
    return add_noise(corpus.test[0], "white", 0)


def rotor(length, seed):
    """Rumble chopped by blades, which is like none of the synthetic training noises."""
    rng = np.random.default_rng(seed)
    time, hiss = rng.random() + np.arange(length) / 8000, rng.standard_normal(length)
    return lfilter([1], [1, -0.8], hiss) * np.where(rng.uniform(8, 20) * time % 1 < 0.35, 1, 0.2)


def gain(system, corpus, kind, damage=lambda clip: clip):
    gains = []
    for seed, clip in enumerate(corpus.test[:10]):
        if kind == "rotor":
            heard = mix(clip, rotor(len(clip.audio), seed), 0)
        else:
            heard = add_noise(clip, kind, 0, corpus.test, seed)
        cleaned = system.enhance(damage(replace(heard, words=())))
        gains.append(quality(clip, cleaned)["ESTOI"] - quality(clip, heard.audio)["ESTOI"])
    return np.mean(gains)


def freeze(clip):
    return clip.with_frames(np.full(len(clip.mouths), 30))


def backwards(clip):
    return clip.with_frames(np.arange(len(clip.mouths))[::-1])


def hide(clip):
    return replace(clip, bridged=np.ones_like(clip.bridged))


def lose_a_second(clip):
    return replace(clip, bridged=np.arange(len(clip.mouths)) // 25 == 1)


def wideband(clip):
    return replace(clip, audio=resample_poly(clip.audio, 2, 1), sample_rate=16000)


def test_the_weights_are_small_and_have_a_card():
    assert PRETRAINED.stat().st_size < 4e6
    assert "CC BY" in PRETRAINED.with_name("MODEL_CARD.md").read_text("utf-8")


def test_enhancing_never_imports_jax():
    program = (
        "import sys, numpy as np, avlib; sys.modules['jax'] = None\n"
        "sound, mouths = np.random.rand(64000).astype('f'), np.zeros((200, 56, 80), 'B')\n"
        "clip = avlib.Clip('', sound, mouths, np.zeros((200, 40, 2)), np.ones(200, bool))\n"
        "print(avlib.AudioVisualEnhancer.pretrained().enhance(clip).shape)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "(64000,)\n"


@pytest.mark.parametrize("kind", ["white", "rotor"])
def test_it_helps_a_stranger_in_noise(pretrained, blind, corpus, kind):
    assert min(gain(system, corpus, kind) for system in (pretrained, blind)) > 0.08


@pytest.mark.parametrize("kind", ["babble", "voice"])
def test_the_lips_help_against_voices_and_cost_nothing_when_they_fail(pretrained, blind, corpus, kind):
    without = gain(blind, corpus, kind)
    assert without > -0.005
    assert gain(pretrained, corpus, kind) > without + 0.02
    for damage in (
        backwards,
        lose_a_second,
        lambda clip: clip.with_delay(5 / 25),
        lambda clip: clip.with_delay(-8 / 25),
    ):
        assert gain(pretrained, corpus, kind, damage) > without - 0.015
    # Past the search's reach, three seconds of lips can pass at a wrong delay. The model card says so.
    assert gain(pretrained, corpus, kind, lambda clip: clip.with_delay(-18 / 25)) > without - 0.025


@pytest.mark.parametrize("damage", [lambda clip: clip, backwards, freeze])
def test_clean_speech_comes_through(pretrained, adapted, corpus, damage):
    for clip in corpus.test[:3]:
        raised = clip.with_audio(np.resize(faster(clip.audio, 1.12), len(clip.audio)))
        for system in (pretrained, adapted):
            assert quality(clip, system.enhance(damage(clip)))["ESTOI"] > 0.98
            assert quality(raised, system.enhance(damage(raised)))["ESTOI"] > 0.98


@pytest.mark.parametrize("damage", [freeze, hide])
def test_without_a_face_it_goes_by_the_sound_and_says_so(pretrained, blind, noisy, damage):
    with pytest.warns(UserWarning, match="face is missing.*goes by the sound alone"):
        np.testing.assert_array_equal(pretrained.enhance(damage(noisy)), blind.enhance(noisy))
    assert not pretrained.lip_trust(damage(noisy)).any()
    assert pretrained.find_delay(damage(noisy)) == 0


def test_trust_follows_the_evidence_through_a_recording(pretrained, corpus):
    parts = [add_noise(clip, "babble", 5, corpus.test) for clip in corpus.test[:8]]
    trust = pretrained.lip_trust(join_clips(parts[:4] + [backwards(part) for part in parts[4:]]))
    assert trust[:900].mean() > 0.9
    assert trust[-900:].mean() < 0.2
    with pytest.warns(UserWarning, match="not seen to move with the sound"):
        pretrained.enhance(backwards(join_clips(parts)))
    with warnings.catch_warnings(action="error"):
        pretrained.enhance(join_clips(parts))


@pytest.mark.parametrize("frames", [-10, -3, 0, 2, 5])
def test_a_delay_between_picture_and_sound_is_found(pretrained, corpus, frames):
    heard = join_clips([add_noise(clip, "babble", 0, corpus.test) for clip in corpus.test[:4]])
    assert pretrained.find_delay(heard.with_delay(frames / 25)) == pytest.approx(frames / 25, abs=0.021)


def test_audio_only_never_looks(adapted, corpus, noisy):
    fitted = AudioVisualEnhancer("audio", 3).fit([hide(clip) for clip in corpus.train[:4]])
    for system in (fitted, copy.copy(adapted).set_params(streams="audio")):
        assert np.array_equal(system.enhance(freeze(noisy)), system.enhance(noisy))
    with pytest.raises(AVLibError, match="Fit it again"):
        fitted.set_params(streams="both").enhance(noisy)


@pytest.mark.parametrize("kind", ["white", "babble", "voice"])
def test_adapting_helps_its_talker(pretrained, adapted, corpus, kind):
    assert gain(adapted, corpus, kind) > gain(pretrained, corpus, kind) + 0.01


def test_ten_seconds_are_as_good_as_none(pretrained, corpus):
    brief = AudioVisualEnhancer().fit([join_clips(corpus.train[:4])])
    for kind in ("babble", "rotor"):
        assert gain(brief, corpus, kind) > gain(pretrained, corpus, kind) - 0.005


def test_training_that_does_harm_is_thrown_away(pretrained, corpus, noisy):
    ruined = AudioVisualEnhancer(steps=10, step_sizes=(1, 1)).fit(corpus.train[:6])
    assert "pretrained network is kept" in ruined.report_
    assert np.array_equal(ruined.enhance(noisy), pretrained.enhance(noisy))


def test_another_face_gets_the_pretrained_network(pretrained, adapted, noisy):
    stranger = replace(noisy, mouths=255 - noisy.mouths)
    assert np.array_equal(adapted.enhance(stranger), pretrained.enhance(stranger))
    assert not np.array_equal(adapted.enhance(noisy), pretrained.enhance(noisy))


def test_it_learns_the_users_own_noise(corpus, tmp_path):
    def hummed(seed):  # a sung vowel, which the pretrained network half takes for speech
        pitch = 150 + 40 * np.sin(np.arange(24000) / 900 + seed) * np.sin(np.arange(24000) / 2300)
        phase = 2 * np.pi * np.cumsum(pitch) / 8000
        return sum(np.sin(k * phase) / k for k in range(1, 20)) * (
            1.2 + np.sin(np.arange(24000) / 300 + seed)
        )

    wavfile.write(tmp_path / "hum.wav", 8000, np.float32(hummed(0) / 9))
    (tmp_path / "notes.txt").write_text("not a sound")
    told = AudioVisualEnhancer().fit(corpus.train[:8], tmp_path)
    untold = AudioVisualEnhancer(steps=len(told.loss_curve_)).fit(corpus.train[:8])
    clean = corpus.test[:4]
    heard = [mix(clip, hummed(1 + seed), -5) for seed, clip in enumerate(clean)]
    errors = [
        sum(np.linalg.norm(system.enhance(h) - c.audio) for h, c in zip(heard, clean, strict=True))
        for system in (told, untold)
    ]
    assert errors[0] < 0.9 * errors[1]


def test_a_saved_enhancer_gives_identical_output(pretrained, adapted, noisy, tmp_path):
    for system in (pretrained, adapted):
        loaded = avlib.load_model(system.save(tmp_path / "me.avlib"))
        assert np.array_equal(loaded.enhance(noisy), system.enhance(noisy))
        assert loaded.report_ == system.report_


@pytest.mark.parametrize("scale", [1e-30, 1e-4, 3e4, 1e30])
def test_the_level_does_not_matter(pretrained, noisy, scale):
    scaled = pretrained.enhance(noisy.with_audio(scale * noisy.audio))
    np.testing.assert_allclose(scaled / scale, pretrained.enhance(noisy), atol=1e-4)


def test_silence_stays_silent(pretrained, noisy):
    assert not pretrained.enhance(noisy.with_audio(0 * noisy.audio)).any()


@pytest.mark.parametrize("samples", [1, 79, 80, 321, 4000, 6401, 32800, 32881, 50000])
def test_clips_of_any_length(pretrained, noisy, samples):
    long = join_clips([noisy] * 3)
    clip = replace(long.cut(0, (1 + samples // 320) / 25), audio=long.audio[:samples])
    cleaned, mask = pretrained.enhance(clip), pretrained.mask(clip)
    assert (cleaned.shape, cleaned.dtype) == ((samples,), np.float32)
    assert np.isfinite(cleaned).all()
    assert mask.shape == (1 + samples // 80, 257) == (len(pretrained.lip_trust(clip)), 257)
    assert 0 <= mask.min() <= mask.max() <= 1


def test_a_long_clip_is_cleaned_as_well_as_its_parts(pretrained, corpus):
    clean = corpus.test[:5]
    parts = [add_noise(clip, "white", 0, random_state=seed) for seed, clip in enumerate(clean)]
    truth, apart = join_clips(clean).audio, np.concatenate([pretrained.enhance(part) for part in parts])
    assert np.linalg.norm(pretrained.enhance(join_clips(parts)) - truth) < 1.1 * np.linalg.norm(apart - truth)


def test_it_is_repeatable_and_picklable(corpus, noisy):
    first = AudioVisualEnhancer(steps=5).fit(corpus.train[:5])
    again = pickle.loads(pickle.dumps(clone(first).fit(corpus.train[:5])))
    other = clone(first).set_params(random_state=1).fit(corpus.train[:5])
    assert np.array_equal(first.enhance(noisy), again.enhance(noisy))
    assert np.array_equal(first.loss_curve_, again.loss_curve_)
    assert not np.array_equal(first.loss_curve_, other.loss_curve_)


def test_the_pretrained_one_takes_either_rate_and_a_fitted_one_its_own(pretrained, adapted, corpus):
    wide = wideband(corpus.test[0])
    heard = add_noise(wide, "white", 0)
    errors = [np.linalg.norm(sound - wide.audio) for sound in (pretrained.enhance(heard), heard.audio)]
    assert errors[0] < 0.4 * errors[1]
    with pytest.raises(AVLibError, match="sample_rate=8000"):
        adapted.enhance(heard)


def test_mistakes_are_explained(corpus, noisy, tmp_path):
    clips = corpus.train[:10]
    with pytest.raises(AVLibError, match="not fitted"):
        AudioVisualEnhancer().enhance(noisy)
    with pytest.raises(AVLibError, match="streams must"):
        AudioVisualEnhancer.pretrained("video").enhance(noisy)
    click = np.eye(1, 4 * len(noisy.audio), 100)[0]
    for settings, arguments, message in [
        ({"streams": "video"}, [clips], "streams must"),
        ({"steps": 0}, [clips], "steps must"),
        ({"steps": 2.5}, [clips], "steps must"),
        ({}, [[]], "no clips"),
        ({}, [clips[:1]], "add clips"),
        ({}, [[join_clips(clips[:4]).with_audio(click)]], "add clips"),
        ({}, [[*clips, noisy.with_audio(0 * noisy.audio)]], "silent"),
        ({}, [[freeze(clip) for clip in clips]], "moving mouth"),
        ({}, [clips, tmp_path], "no sound files"),
        ({}, [clips, tmp_path / "lost.wav"], "lost.wav"),
        ({}, [clips, np.zeros(99)], "not all zero"),
    ]:
        with pytest.raises(AVLibError, match=message):
            AudioVisualEnhancer(**settings).fit(*arguments)
