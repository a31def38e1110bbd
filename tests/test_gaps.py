import numpy as np
import pytest
from edits import faceless

from avlib.features.gaps import face_gaps, frozen_frames


@pytest.mark.parametrize(
    ("start", "stop", "is_gap"),
    [
        (0, 12, False),
        (0, 13, True),
        (30, 33, False),
        (30, 34, True),
        (1, 12, True),
        (71, 75, True),
        (0, 75, True),
    ],
)
def test_only_a_brief_fade_or_opening_is_no_gap(corpus, start, stop, is_gap):
    gaps = face_gaps(faceless(corpus.test[0], slice(start, stop)))
    assert np.flatnonzero(gaps).tolist() == (list(range(start, stop)) if is_gap else [])


def test_a_freeze_counts_without_its_ends_and_a_bridge_is_none(corpus):
    clip, frames = corpus.test[0], np.arange(75)
    frames[30:40] = 30
    assert np.flatnonzero(frozen_frames(clip.with_frames(frames))).tolist() == list(range(32, 38))
    assert not frozen_frames(faceless(clip, slice(12), slice(30, 50))).any()
