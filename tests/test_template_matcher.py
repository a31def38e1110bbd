import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from edits import faceless
from scipy.signal import resample_poly
from scipy.spatial.distance import cdist

from avlib import AVLibError, TemplateMatcher
from avlib.features import add_noise, estimate_levels, mfcc
from avlib.recognition import (
    MATCHER_REPAIRS,
    cuboid_descriptors,
    digit_errors,
    dtw,
    macro_cuboids,
    splice,
    spliced_probes,
    word_frames,
)
from avlib.recognition.templates.correspondence import STRIP, add_least_cost
from avlib.recognition.templates.cuboids import (
    CUBOIDS,
    DIRECTIONS,
    DISPLACEMENTS,
    MOUTH,
    SHIFTS,
    project,
    space_time_gradients,
)
from avlib.recognition.templates.matching import mouth_size
from avlib.recognition.templates.vote import (
    count_votes,
    peak_detections,
    rivals_claim,
    shared_votes,
    single_votes,
)


@pytest.fixture(scope="module")
def fitted(corpus):
    return TemplateMatcher(per_digit=10, per_rival=3).fit(corpus.train[:120])


@pytest.fixture
def matcher(fitted):
    return copy.copy(fitted)


@pytest.fixture(scope="module")
def probe(corpus):
    return splice(corpus.test, ["three", "one", "one", "five"])


def words(detections):
    return " ".join(detection.word for detection in detections)


@pytest.mark.parametrize("frames", [3, 4, 7, 12])
def test_macro_cuboids_cover_the_template_once_at_each_of_six_scales(frames):
    cover = np.zeros((frames, 56, 80), int)
    for start, stop, (top, left, height, width) in macro_cuboids(frames):
        cover[start:stop, top : top + height, left : left + width] += 1
    assert (cover == 6).sum() == (cover > 0).sum() == frames * MOUTH.height * MOUTH.width


def test_a_ramp_fills_the_bins_that_point_up_it():
    ramp = np.broadcast_to(np.arange(80.0), (3, 56, 80))
    histogram = cuboid_descriptors(ramp)[0, 1, 9].reshape(4, 12) ** 2
    expected = np.maximum(DIRECTIONS[:, 2] - 5**-0.5, 0)
    np.testing.assert_allclose(
        histogram / histogram.max(), np.tile(expected / expected.max(), (4, 1)), atol=1e-4
    )


def test_descriptors_ignore_lighting_and_follow_a_shift(corpus):
    mouths = corpus.test[0].mouths[30:34].astype(float)
    np.testing.assert_allclose(cuboid_descriptors(0.5 * mouths + 20), cuboid_descriptors(mouths), atol=2e-3)
    moved = cuboid_descriptors(np.roll(mouths, (3, -3), axis=(1, 2)), [(3, -3)])
    np.testing.assert_allclose(moved[:, :, 9], cuboid_descriptors(mouths)[:, :, 9], atol=2e-3)


@pytest.mark.parametrize(("template", "index", "position"), [(0, 0, 12), (37, 13, 20), (95, 29, 31)])
def test_equation_2_equals_a_plain_loop(matcher, probe, template, index, position):
    bank = matcher.templates_
    first, length = bank.starts[template], bank.lengths[template]
    macro, origin = macro_cuboids(length)[index], position - length // 2
    seen = {
        shift[1:]: project(cuboid_descriptors(probe.mouths, [shift[1:]])[0], bank.projection)
        for shift in DISPLACEMENTS
    }
    sigma_l2 = macro.diagonal**2
    visual = [
        max(
            -np.sum((bank.descriptors[first + i, c] - seen[y, x][origin + i + lag, c]) ** 2)
            / (2 * bank.balance * sigma_l2)
            - (lag**2 + y**2 + x**2) / (2 * sigma_l2)
            for lag, y, x in DISPLACEMENTS
        )
        for i in range(macro.start, macro.stop)
        for c, cuboid in enumerate(CUBOIDS)
        if macro.region.holds(cuboid)
    ]
    window = mfcc(np.log(bank.power[4 * (first + macro.start) : 4 * (first + macro.stop)]))
    heard = mfcc(np.log(estimate_levels(probe.audio, 8000).power[: 4 * len(probe.mouths)]))
    audio = (
        dtw(window, heard[4 * (origin + macro.start) :][: len(window)]).distance / cdist(window, heard).var()
    )
    for streams, expected in (
        ("video", np.mean(visual)),
        ("audio", -audio),
        ("both", np.mean(visual) - audio),
    ):
        log_p = matcher.set_params(streams=streams, repairs=()).log_probabilities(probe)
        assert log_p[template, index, position] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("frames", "count", "d"), [(1, 3, 1), (2, STRIP, 48), (7, 2 * STRIP + 5, 10)])
def test_the_least_cost_equals_a_search_of_every_displacement(frames, count, d):
    rng = np.random.default_rng(frames)
    probe, model = rng.random((len(SHIFTS), frames, d), "f"), rng.random((count, d), "f")
    total = np.ones((frames, count), "f")
    add_least_cost(total, probe, model, 0.02)
    for t in range(frames):
        costs = [
            np.square(model - probe[SHIFTS.index((y, x)), t + lag]).sum(axis=1)
            + 0.02 * (lag**2 + y**2 + x**2)
            for lag, y, x in DISPLACEMENTS
            if 0 <= t + lag < frames
        ]
        np.testing.assert_allclose(total[t], 1 + np.min(costs, axis=0), atol=1e-4)


def test_votes_go_to_the_most_probable_template_and_position():
    log_p = np.random.default_rng(0).normal(size=(40, 30, 25))
    log_p[7, :, 11] += 10
    assert single_votes(log_p)[7, 11] == 1
    votes = shared_votes(log_p)
    assert votes[7, 11] == pytest.approx(1)
    assert votes.sum(axis=0).max() <= 1 + 1e-9
    np.testing.assert_allclose(shared_votes(5 * log_p - 3), votes, atol=1e-9)


def test_election_keeps_repeats_and_drops_overlaps():
    histograms = np.zeros((10, 50))
    histograms[[4, 2, 4, 9], [30, 31, 10, 42]] = 0.9, 0.5, 0.3, 0.05
    found = peak_detections(histograms, np.full((10, 50), 6), threshold=0.1)
    assert [(d.word, d.score) for d in found] == [("four", 0.3), ("four", 0.9)]


def test_a_rival_counts_as_far_as_other_words_are_being_said():
    names, votes = np.array(["two", "t", "t", "soon", "(pause)"]), np.zeros((5, 60))
    votes[:, 9:12] = np.array([[0.3], [0.1], [0.1], [0.1], [0.4]])
    tally = count_votes(votes, names, np.array([6, 4, 4, 8, 5]))
    assert (tally.digits[2, 10], tally.lengths[2, 10]) == pytest.approx((0.3, 6))
    assert rivals_claim(tally, 20)[[10, 12, 20]] == pytest.approx([0.2 / 2, 0.2 / 2, 0])
    votes[3, 24:27] = 0.9
    tally = count_votes(votes, names, np.ones(5))
    assert rivals_claim(tally, 20)[10] == pytest.approx(0.2 * 1.2 / 1.5)
    assert rivals_claim(tally, 5)[10] == pytest.approx(0.2 / 2)


def test_other_words_are_seldom_taken_for_digits(corpus):
    matcher, clips = TemplateMatcher().fit(corpus.train), corpus.test[:15]
    assert matcher.thresholds(clips[0]).max() > matcher.thresholds(clips[0]).min() == matcher.threshold
    vetoed = digit_errors(clips, matcher.predict(clips))
    unchecked = digit_errors(clips, matcher.set_params(veto_weight=0).predict(clips))
    assert vetoed.correct == len(clips)
    assert vetoed.insertions < 0.6 * unchecked.insertions


def test_without_a_projection_the_templates_hold_the_plain_descriptors(corpus, probe, tmp_path):
    matcher = TemplateMatcher(repairs=(), dimensions=None, per_digit=3, per_rival=0).fit(corpus.train[:50])
    clip, word = next((clip, word) for clip in corpus.train for word in clip.words if word.text == "zero")
    plain = cuboid_descriptors(clip.mouths)[0, word_frames(clip, word)]
    np.testing.assert_allclose(matcher.templates_.descriptors[: len(plain)], plain, atol=1e-5)
    loaded = TemplateMatcher.load(matcher.save(tmp_path / "literal.avlib"))
    assert loaded.find_digits(probe) == matcher.find_digits(probe) != []


def test_strings_are_segmented(matcher, corpus, probe):
    assert words(matcher.find_digits(probe)) == probe.text
    probes = spliced_probes(corpus.test, 6)
    errors = digit_errors(probes, [matcher.find_digits(add_noise(p, "white", 20)) for p in probes])
    assert errors.accuracy >= 0.9
    assert np.abs(errors.offsets).mean() < 0.04


def test_a_long_probe_loses_nothing_at_the_joins_of_its_blocks(matcher, corpus):
    long = splice(corpus.test, ["seven", "four", "zero"] * 15)
    assert digit_errors([long], [matcher.find_digits(long)]).accuracy >= 0.97


@pytest.mark.parametrize(("frames", "repeats"), [(-6, 1), (5, 6)])
def test_a_delay_is_found_and_undone(matcher, corpus, frames, repeats):
    clip = splice(corpus.test, ["six", "two", "nine", "one"] * repeats)
    shifted = clip.with_delay(frames / 25)
    assert (matcher.find_delay(clip), matcher.find_delay(shifted)) == (0, frames / 25)
    errors = digit_errors([clip], [matcher.find_digits(shifted)])
    assert errors.accuracy >= 0.9
    assert np.abs(errors.offsets).mean() < 0.04
    assert digit_errors([clip], [matcher.set_params(synchronise=False).find_digits(shifted)]).accuracy < 0.9


@pytest.mark.parametrize("settings", [{"repairs": ()}, {"streams": "video"}, {"streams": "audio"}])
def test_one_stream_and_the_papers_system_find_no_delay(matcher, probe, settings):
    assert matcher.set_params(**settings).find_delay(probe.with_delay(5 / 25)) == 0


def test_level_labels_landmarks_and_pickling_change_nothing(matcher, probe):
    other = replace(probe, name="", words=(), landmarks=None, audio=probe.audio / 1000)
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(matcher)).histograms(other), matcher.histograms(probe), atol=1e-3
    )


def test_a_single_stream_ignores_the_other(matcher, probe):
    others = {
        "video": probe.with_audio(probe.audio[::-1]),
        "audio": replace(probe, mouths=probe.mouths[::-1]),
    }
    for streams, other in others.items():
        assert matcher.set_params(streams=streams).find_digits(other) == matcher.find_digits(probe) != []


def test_without_sound_both_streams_read_the_lips(matcher, probe):
    mute = matcher.find_digits(probe.with_audio(0 * probe.audio))
    assert mute == matcher.set_params(streams="video").find_digits(probe)


@pytest.mark.filterwarnings("ignore:.*shows no mouth")
@pytest.mark.parametrize("stretch", [slice(3, -3), slice(14, None), slice(None)])
@pytest.mark.parametrize("repairs", [(), MATCHER_REPAIRS])
def test_without_a_face_the_sound_votes_alone(matcher, probe, stretch, repairs):
    clip = faceless(add_noise(probe, "white", 5), stretch)
    heard = matcher.set_params(streams="audio", repairs=repairs).histograms(clip)[:, clip.bridged]
    assert heard.max() > matcher.threshold
    for streams, expected, warning in (("both", heard, "by the sound alone"), ("video", 0, "finds nothing")):
        with pytest.warns(UserWarning, match=warning):
            histograms = matcher.set_params(streams=streams).histograms(clip)
        np.testing.assert_allclose(histograms[:, clip.bridged], expected, atol=1e-9)


def test_the_lips_are_read_around_a_gap_even_when_they_are_late(matcher, corpus):
    clip = splice(corpus.test, ["six", "two", "nine", "one"] * 2)
    gap = faceless(clip, slice(round(25 * clip.words[2].start), round(25 * clip.words[3].end)))
    assert matcher.find_delay(gap.with_delay(5 / 25)) == pytest.approx(5 / 25, abs=0.05)  # to within a frame
    assert words(matcher.find_digits(gap.with_delay(5 / 25))) == clip.text
    matcher.set_params(streams="video")
    whole, broken = (matcher.histograms(each)[:, 50:] for each in (clip, gap))
    assert whole.max() > 0.2
    np.testing.assert_allclose(broken, whole, atol=0.03)


@pytest.mark.parametrize("streams", ["audio", "video", "both"])
def test_silence_and_short_probes_give_nothing(matcher, probe, streams):
    matcher.set_params(streams=streams)
    hiss = np.random.default_rng(0).normal(size=len(probe.audio))
    for frame in (0, 11, 20):
        still = replace(probe, mouths=probe.mouths[[frame] * len(probe.mouths)])
        assert matcher.find_digits(still.with_audio(0 * hiss)) == []
        assert matcher.find_digits(still.with_audio(hiss)) == []
    matcher.set_params(check_talker=False)  # which would warn that it sees no mouth
    assert matcher.find_digits(replace(probe, mouths=0 * probe.mouths, audio=0 * probe.audio)) == []
    for samples in (0, 10, 640):
        short = replace(probe, audio=probe.audio[3000:][:samples], mouths=probe.mouths[9:][: samples // 320])
        assert matcher.find_digits(short) == []


@pytest.mark.parametrize("repair", [name for name in MATCHER_REPAIRS if name != "veto"])
def test_each_repair_before_the_veto_changes_the_votes(matcher, corpus, repair):
    noisy = add_noise(splice(corpus.test, ["two", "nine"], size=1.2), "white", -5)
    full = matcher.histograms(noisy)
    without = matcher.set_params(repairs=set(MATCHER_REPAIRS) - {repair}).histograms(noisy)
    assert np.isfinite(without).all()
    assert np.abs(without - full).max() > 0.01


def test_size_and_peak_snr_are_estimated(matcher, corpus, probe):
    for size in (0.85, 1.2):
        scaled = splice(corpus.test, ["one", "five", "six"], size=size)
        assert mouth_size(matcher.templates_, space_time_gradients(scaled.mouths)) == pytest.approx(
            size, rel=0.08
        )
    peaks = [estimate_levels(add_noise(probe, "white", snr).audio).peak_snr for snr in (-30, -5, 8, 60)]
    assert peaks[0] < -1 < peaks[1] < peaks[2] < 40 < peaks[3]


def test_it_follows_the_sample_rate(matcher, corpus, probe):
    def wide(clip):
        return replace(clip, audio=resample_poly(clip.audio, 2, 1), sample_rate=16000)

    with pytest.raises(AVLibError, match="sample_rate=8000"):
        matcher.find_digits(wide(probe))
    matcher.set_params(per_rival=1).fit([wide(clip) for clip in corpus.train[:70]])
    assert words(matcher.find_digits(wide(probe))) == probe.text


def test_bad_training_sets_are_refused(corpus, probe):
    with pytest.raises(AVLibError, match="say: seven"):
        TemplateMatcher().fit([clip for clip in corpus.train if "seven" not in clip.text])
    with pytest.raises(AVLibError, match="labels"):
        TemplateMatcher().fit([replace(probe, words=())])
    with pytest.raises(AVLibError, match="no clips"):
        TemplateMatcher().fit([])
    with pytest.raises(AVLibError, match="not fitted"):
        TemplateMatcher().find_digits(probe)


@pytest.mark.parametrize(
    "settings",
    [
        {"streams": "lips"},
        {"terms": "dtw"},
        {"terms": ["dtw"], "streams": "video"},
        {"repairs": None},
        {"threshold": np.nan},
        {"per_digit": 0},
        {"dimensions": 2.5},
    ],
)
def test_bad_settings_are_refused(matcher, probe, settings):
    with pytest.raises(AVLibError, match=next(iter(settings))):
        matcher.set_params(**settings).find_digits(probe)
