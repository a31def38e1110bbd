"""Several people in one video."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from media import pictures_and_sound, shared_folder, write_video
from PIL import Image

from avlib import AVLibError, load_clip
from avlib.data import Face, find_faces
from avlib.data.tracking.talker import scored_faces


@pytest.fixture(scope="module")
def people():
    """The pictures, sound and clip of a talker, and of someone else."""
    paths = sorted(shared_folder().glob("grid/s1/*.mpg"))[0], shared_folder() / "talkers/s4_lwbsza.mpg"
    return [(*pictures_and_sound(path), load_clip(path)) for path in paths]


def two_shot(left, right):
    """The face on the left is the larger."""
    canvas = Image.new("RGB", (640, 288), "grey")
    canvas.paste(left, (0, 0))
    canvas.paste(right.resize((300, 240)), (340, 24))
    return canvas


def close_up(picture):
    return picture.resize((640, 512)).crop((0, 150, 640, 438))


def shows(clip, person, frames=slice(74)):
    return np.abs(clip.mouths[frames].astype(int) - person[2].mouths[frames]).mean() < 6


@pytest.mark.parametrize("speaking", [0, 1])
def test_of_two_moving_mouths_the_one_that_is_heard_is_followed(tmp_path, people, speaking):
    pictures = list(map(two_shot, people[0][0], people[1][0], strict=True))
    path = write_video(tmp_path / "a.mp4", pictures, people[speaking][1])
    with pytest.warns(UserWarning, match=f"2 faces. Following face {speaking + 1}"):
        clip = load_clip(path)
    assert [shows(clip, person) for person in people] == [speaking == 0, speaking == 1]
    assert not clip.bridged[:74].any()


def test_the_faces_can_be_seen_and_one_chosen(tmp_path, people):
    talker, listener = people
    path = write_video(tmp_path / "a.mp4", [two_shot(listener[0][0], p) for p in talker[0]], talker[1])
    faces = find_faces(path)
    assert [(f.number, f.side, f.followed) for f in faces] == [(1, "left", False), (2, "right", True)]
    with warnings.catch_warnings(action="error"):
        assert shows(load_clip(path, face=2), talker)
        assert shows(load_clip(path, face=1), listener, slice(1))
    for face in (0, 3, "left", 1.0, True, []):
        with pytest.raises(AVLibError, match=r"no face .* face 1 \(left\), face 2 \(right\)"):
            load_clip(path, face=face)


@pytest.mark.filterwarnings("ignore:.*2 faces")
def test_the_talker_is_followed_through_cuts_and_a_listener_never_stands_in(tmp_path, people):
    talker, listener = people
    still = listener[0][0]
    pictures = [
        *map(close_up, talker[0][:25]),
        *(two_shot(still, picture) for picture in talker[0][25:45]),
        *[close_up(still)] * 10,
        *(two_shot(picture, still) for picture in talker[0][55:]),
    ]
    clip = load_clip(path := write_video(tmp_path / "a.mp4", pictures, talker[1]))
    assert len(find_faces(path)) == 2
    assert clip.bridged[45:55].all()
    assert clip.bridged.sum() <= 13
    assert all(shows(clip, talker, shot) for shot in (slice(25), slice(27, 45), slice(57, 74)))


def face_of(clip, number, frames):
    return Face(number, frames, clip.mouths[frames], clip.landmarks[frames], np.zeros((64, 64, 3)), (0, 0))


@pytest.mark.parametrize("delay", [-3, 0, 3])
def test_lips_are_matched_to_their_own_sound_even_if_it_is_early_or_late(corpus, delay):
    def joined(clips):
        tracks = ("audio", "mouths", "landmarks")
        return replace(clips[0], **{t: np.concatenate([getattr(c, t) for c in clips]) for t in tracks})

    takes = [joined(corpus.test[first : first + 4]) for first in (0, 4, 8)]
    faces = [face_of(take, number, np.arange(290)) for number, take in enumerate(takes)]
    for take, own in zip(takes, faces, strict=True):
        judged = scored_faces(faces, np.roll(take.audio, 320 * delay), 8000)
        assert [face.number for face in judged if face.followed] == [own.number]


def test_a_face_alone_after_a_cut_is_followed_unless_it_is_still(corpus):
    clip = corpus.test[0]
    first, second = face_of(clip, 1, np.arange(35)), face_of(clip, 2, np.arange(35, 74))
    photograph = replace(second, mouths=second.mouths[[0] * 39], landmarks=second.landmarks[[0] * 39])
    for other, followed in ((second, True), (photograph, False)):
        assert [face.followed for face in scored_faces([first, other], clip.audio, 8000)] == [True, followed]
