import re
from collections import Counter

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from avlib.data.practice import clips as practice
from avlib.data.practice.articulation import LEAD, Phone, articulate
from avlib.data.units import INNER_LIP, MOUTH_SHAPE, OUTER_LIP, SAMPLE_RATE, VIDEO_RATE

SENTENCE = re.compile(
    "(bin|lay|place|set) (blue|green|red|white) (at|by|in|with) [a-vx-z] "
    "(zero|one|two|three|four|five|six|seven|eight|nine) (again|now|please|soon)"
)
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
DIGIT_CODES = dict(zip(DIGITS, "z123456789", strict=True))


@pytest.fixture(scope="module")
def clips():
    return practice.practice_clips()


def tokens(clips, symbols):
    """Yield each clip with each of its phones that is one of the symbols."""
    labels = practice.practice_phones()
    for clip in clips:
        for _, phones in labels[clip.name]:
            yield from ((clip, phone) for phone in phones if phone.symbol in symbols)


def lip_gaps(clip, phone):
    inner = clip.landmarks[
        round((phone.start - LEAD) * VIDEO_RATE) : round(phone.end * VIDEO_RATE), INNER_LIP
    ]
    return inner[:, 15, 1] - inner[:, 5, 1]


def power(clip, start, end):
    return np.mean(clip.audio[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)] ** 2)


def test_sentences_are_distinct_balanced_and_in_grids_grammar(clips):
    assert len(clips) == len({clip.text for clip in clips}) == 277
    for clip in clips:
        assert SENTENCE.fullmatch(clip.text)
        assert clip.name == "".join(DIGIT_CODES.get(word.text, word.text[0]) for word in clip.words)
    for slot in range(6):
        counts = Counter(clip.words[slot].text for clip in clips).values()
        assert max(counts) - min(counts) <= 1


def test_data_fits_in_four_megabytes():
    assert sum(path.stat().st_size for path in practice.FOLDER.iterdir()) <= 4_000_000


def test_clips_have_the_documented_layout(clips):
    for clip in clips:
        assert (clip.audio.shape, clip.audio.dtype) == ((3 * SAMPLE_RATE,), np.float32)
        assert (clip.mouths.shape, clip.mouths.dtype) == ((75, *MOUTH_SHAPE), np.uint8)
        assert (clip.landmarks.shape, clip.landmarks.dtype) == ((75, 40, 2), np.float32)
        assert clip.bridged.tolist() == [False] * 75
        assert np.abs(clip.audio).max() == pytest.approx(1)
        times = [0, *(time for word in clip.words for time in word[1:]), clip.duration]
        assert times == sorted(times)


def test_contours_start_at_the_left_corner_and_run_over_the_top(clips):
    shape = np.mean([clip.landmarks.mean(0) for clip in clips], axis=0)
    for contour in (shape[OUTER_LIP], shape[INNER_LIP]):
        assert (np.diff(contour[:11, 0]) > 0).all() and (np.diff(contour[10:, 0]) < 0).all()
        assert (contour[1:10, 1] < contour[:10:-1, 1] - 0.5).all()
    assert shape[OUTER_LIP].mean(0) == pytest.approx([39.5, 27.5], abs=0.2)
    assert shape[10, 0] - shape[0, 0] == pytest.approx(42, abs=2)


def test_sound_lies_inside_the_words_over_a_faint_floor(clips):
    for clip in clips:
        start, end = clip.words[0].start, clip.words[-1].end
        assert np.sum(clip.audio[clip.speech] ** 2) > 0.99 * np.sum(clip.audio**2)
        assert 33 < 10 * np.log10(power(clip, start, end) / power(clip, 0, start - 0.05)) < 47


@pytest.mark.parametrize("part", [slice(0, 60), slice(-60, None)], ids=["first", "last"])
def test_vowels_begin_where_the_timings_say_throughout_the_stream(clips, part):
    labels = practice.practice_phones()
    onsets = [
        (clip, phones[0].end)
        for clip in clips[part]
        for word, phones in labels[clip.name]
        if word in ("set", "six", "seven", "soon", "five", "four")
    ]
    lags = np.arange(-0.06, 0.06, 0.002)
    rises = [
        np.mean(
            [np.log(power(c, t + lag, t + lag + 0.02) / power(c, t + lag - 0.02, t + lag)) for c, t in onsets]
        )
        for lag in lags
    ]
    assert abs(lags[np.argmax(rises)]) < 0.015


def test_lips_close_for_bilabials_and_part_for_open_vowels(clips):
    closed = [lip_gaps(*token).min() for token in tokens(clips, ("B", "P", "M"))]
    parted = [lip_gaps(*token).max() for token in tokens(clips, ("AA", "AY"))]
    assert np.percentile(closed, 95) < 1
    assert np.percentile(parted, 5) > 6


def test_a_consonant_takes_its_rounding_from_the_next_vowel():
    def rounding_during_t(vowel):
        phones = [Phone("T", 0.4, 0.5), Phone(vowel, 0.5, 0.7)]
        return articulate(phones, 25, np.random.default_rng(0)).rounding[11]

    assert rounding_during_t("UW") > rounding_during_t("IY") + 0.5


def test_phones_of_one_viseme_look_the_same():
    b, p, f = (articulate([Phone(symbol, 0.4, 0.5)], 25, np.random.default_rng(0)) for symbol in "BPF")
    assert np.array_equal(b, p)
    assert not np.allclose(b, f, atol=0.3)


def test_landmarks_lie_on_the_edges_of_the_drawn_lips(clips):
    offsets = np.arange(-4, 4.1, 0.5)
    for point, brightening in ((4, -1), (6, -1), (15, 1)):  # going down, skin turns to lip or lip to skin
        profiles = [
            map_coordinates(mouth.astype(float), [y + offsets, np.full_like(offsets, x)], order=1)
            for clip in clips[::20]
            for mouth, (x, y) in zip(clip.mouths, clip.landmarks[:, point], strict=True)
        ]
        slope = brightening * np.gradient(np.mean(profiles, axis=0))
        assert abs(offsets[slope.argmax()]) <= 1


def test_a_clip_made_again_is_identical(clips):
    name, words = next(iter(practice.practice_phones().items()))
    again = practice._make_clip(name, words, next(practice._decode_speech(practice.SPEECH)), 8000)
    for field in ("audio", "mouths", "landmarks"):
        assert np.array_equal(getattr(again, field), getattr(clips[0], field))
