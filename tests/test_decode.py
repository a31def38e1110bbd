"""Decoding, on files whose pictures and sound both tell the time."""

from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from media import RATE, chirp, clock_pictures, lag, remux, time_shown, write_video
from PIL import Image, ImageOps
from scipy.io import wavfile

from avlib import AVLibError, load_clip
from avlib.cache import Source
from avlib.data import load_sound
from avlib.data.media.container import checked_spans
from avlib.data.media.decode import read_audio, read_pictures, sound_start
from avlib.data.media.encode import encode_sound

EVEN = np.arange(50) / 25
UNEVEN = np.cumsum([0, *np.random.default_rng(0).uniform(0.01, 0.07, 48)])
BROWSER = {"codec": "libvpx-vp9", "sound_codec": "libopus", "fps": 1000, "options": {"live": "1"}}
RECORDINGS = {
    "h264.mp4": {},
    "hevc.mov": {"codec": "libx265", "pixels": "yuv420p10le"},
    "vp9.webm": {"codec": "libvpx-vp9", "sound_codec": "libopus"},
    "aac.mkv": {},
    "grey.mkv": {"codec": "ffv1", "pixels": "gray", "sound_codec": "pcm_f32le", "rate": 96000},
    "h264.avi": {"sound_codec": "pcm_s16le"},
    "mpeg.mpg": {"codec": "mpeg2video", "sound_codec": "mp2"},
    "telephone.mp4": {"rate": 8000},
    "15.mp4": {"fps": 15},
    "24.mp4": {"fps": 24},
    "29.97.mp4": {"fps": Fraction(30000, 1001)},
    "60.mp4": {"fps": 60},
    "variable.mp4": {"times": UNEVEN},
    "browser.webm": {"times": UNEVEN, **BROWSER},
    "late sound.mp4": {"sound_start": 0.3},
    "late picture.mkv": {"times": 0.2 + EVEN[:45]},
    "lost packets.mkv": {"dropped": (0.1, 0.4), "sound_codec": "pcm_s16le"},
    "Zoë à l'été.MOV": {},
}


def recording(path, **settings):
    fps, rate = float(settings.get("fps", 25)), settings.get("rate", RATE)
    times = settings.get("times", np.arange(round(2 * fps)) / fps)
    sound = chirp(rate=rate)[round(settings.get("sound_start", 0) * rate) :]
    return write_video(path, clock_pictures(times), sound, **settings)


def picture_delays(path):
    """Seconds between what each picture shows and what is heard with it."""
    checked_spans(path)
    heard = np.arange(10, 38) / 25
    shown = read_pictures(path, sound_start((Source.of(path),)) + heard)
    return [time_shown(picture) for picture in shown] - (
        heard - lag(read_audio(path, 8000), chirp(rate=8000))
    )


@pytest.mark.parametrize("name", RECORDINGS)
def test_sound_and_picture_are_in_step(tmp_path, name):
    delays = picture_delays(recording(tmp_path / name, **RECORDINGS[name]))
    assert abs(delays.mean()) < 0.025
    assert abs(delays).max() < 0.055  # half of the slowest frame, and the codec's loss of grey


def test_a_picture_stays_as_it_was_while_later_ones_are_read(tmp_path):
    path = write_video(tmp_path / "a.mp4", clock_pictures(EVEN))
    kept = list(read_pictures(path, EVEN))
    np.testing.assert_allclose([time_shown(picture) for picture in kept], EVEN, atol=0.03)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_the_display_matrix_is_applied(tmp_path, rotation, mirrored):
    shown = [ImageOps.mirror(picture) if mirrored else picture for picture in clock_pictures(EVEN[:3])]
    stored = [picture.rotate(-rotation, expand=True) for picture in shown]
    path = write_video(tmp_path / "a.mp4", stored, rotation=rotation, mirrored=mirrored)
    picture = next(read_pictures(path, EVEN[:1]))
    assert picture.size == (64, 48)
    assert min(picture.getpixel((4, 4))) > 240


def test_the_sound_track_is_the_one_that_a_player_takes(tmp_path):
    silent = write_video(tmp_path / "silent.mkv", clock_pictures(EVEN), 0 * chirp(), sound_codec="flac")
    wavfile.write(microphone := tmp_path / "microphone.wav", RATE, chirp().astype("f4"))
    path = remux(tmp_path / "a.mkv", silent, microphone, flags=[0, 0, Disposition.default])
    assert np.allclose(load_sound(path).audio[50:-50], chirp(rate=8000)[50:-50], atol=0.01)
    assert "2 sound tracks" in refusal(remux(tmp_path / "b.mkv", silent, microphone))
    assert "is silent" in refusal(silent)


def test_cover_art_is_no_video_track(tmp_path):
    Image.new("RGB", (32, 32), "red").save(cover := tmp_path / "cover.jpg")
    flags = [Disposition.attached_pic]
    path = remux(tmp_path / "a.mp4", cover, recording(tmp_path / "b.mp4"), flags=flags)
    # FFmpeg writes the cover's box after the tracks. Other programs write it before them.
    content = path.read_bytes()
    tracks, cover_box = (content.rindex(b"mvhd") - 4 + 108, content.rindex(b"udta") - 4)
    path.write_bytes(content[:tracks] + content[cover_box:] + content[tracks:cover_box])
    with av.open(str(path)) as container:
        assert container.streams.video[0].disposition & Disposition.attached_pic
    assert abs(picture_delays(path)).max() < 0.03
    with av.open(str(load_sound(path).save(tmp_path / "out.mp4"))) as container:
        assert [track.frames for track in container.streams.video] == [50]


@pytest.mark.parametrize(("name", "codec"), [("a.aac", "aac"), ("a.flac", "flac"), ("a.opus", "libopus")])
def test_a_sound_file_loads_with_every_frame_bridged(tmp_path, monkeypatch, name, codec):
    monkeypatch.setenv("AVLIB_MODELS", str(tmp_path / "no tracker"))
    sound = np.concatenate([np.zeros(3 * RATE), chirp()])  # the quiet start misleads a guess at the length
    with av.open(str(tmp_path / name), "w") as container:
        track = container.add_stream(codec, rate=RATE, layout="mono", bit_rate=96_000)
        container.mux(list(encode_sound(track, sound, RATE)))
    clip = load_sound(tmp_path / name, 16000)
    assert lag(clip.audio, chirp(rate=16000), 16000) == pytest.approx(3, abs=0.03)
    assert clip.bridged.all()
    assert len(clip.bridged) == len(clip.mouths) == len(clip.landmarks) == np.ceil(25 * clip.duration)


def test_tags_need_not_be_utf_8(tmp_path):
    path = recording(tmp_path / "a.avi", sound_codec="pcm_s16le")
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert len(read_audio(path, 8000)) == 16000


def test_odd_sizes_are_kept(tmp_path):
    path = write_video(tmp_path / "a.webm", clock_pictures(EVEN[:3], (65, 47)), codec="libvpx-vp9")
    assert next(read_pictures(path, EVEN[:1])).size == (65, 47)


@pytest.mark.parametrize(
    ("layout", "gains", "level"),
    [
        ("stereo", [1, 1], 1),
        ("stereo", [0, 1], 1),
        ("stereo", [1, -1], 1),
        ("5.1", [0, 0, 1, 0, 0, 0], 1),
        ("mono", [1e-5], 1e-5),
        ("stereo", [0, 0], 0),
    ],
)
def test_channels_mix_down_to_the_voice(tmp_path, layout, gains, level):
    sound = np.outer(gains, chirp())
    path = write_video(
        tmp_path / "a.mov", clock_pictures(EVEN), sound, layout=layout, sound_codec="pcm_f32le"
    )
    assert np.allclose(read_audio(path, 16000)[50:-50], level * chirp(rate=16000)[50:-50], 0, level / 100)


def test_damaged_and_absent_pictures_are_reported(tmp_path):
    kept = np.delete(EVEN, slice(20, 35))
    path = write_video(
        tmp_path / "a.mkv", clock_pictures(kept), times=kept, codec="mjpeg", pixels="yuvj420p", damaged=[5, 6]
    )
    lost = [index for index, picture in enumerate(read_pictures(path, EVEN)) if picture is None]
    assert lost == [5, 6, *range(22, 33)]


def refusal(path, **settings):
    with pytest.raises(AVLibError) as caught:
        load_clip(path, **settings)
    assert path.name in str(caught.value)
    return str(caught.value).replace(str(path), "")


def test_files_that_are_no_video_are_named(tmp_path):
    assert "No such file" in refusal(tmp_path / "a.mp4")
    assert "cannot read" in refusal(tmp_path)
    (tmp_path / "a.mp4").touch()
    assert "empty" in refusal(tmp_path / "a.mp4")
    (tmp_path / "a.mp4").write_text("<html>Not found</html>")
    assert "not a video" in refusal(tmp_path / "a.mp4")
    wavfile.write(tmp_path / "b.wav", RATE, chirp())
    assert "no video track" in refusal(tmp_path / "b.wav")
    assert "no sound track" in refusal(write_video(tmp_path / "c.mp4", clock_pictures(EVEN)))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("a.mov", {"options": {"movflags": "faststart"}}),
        ("a.mkv", {}),
        ("a.avi", {"sound_codec": "pcm_s16le"}),
    ],
)
@pytest.mark.parametrize("share", [0.3, 0.6])
def test_a_truncated_file_is_named(tmp_path, name, settings, share):
    path = recording(tmp_path / name, **settings)
    path.write_bytes(path.read_bytes()[: round(share * path.stat().st_size)])
    assert "truncated" in refusal(path)


def test_nan_samples_are_refused(tmp_path):
    sound = np.where(np.arange(2 * RATE) == 999, np.nan, chirp())
    assert "NaN" in refusal(
        write_video(tmp_path / "a.mov", clock_pictures(EVEN), sound, sound_codec="pcm_f32le")
    )


@pytest.mark.parametrize(("name", "settings"), [("a.mkv", {}), ("a.webm", BROWSER)])
def test_a_long_video_is_refused_with_or_without_a_duration(tmp_path, name, settings):
    path = write_video(tmp_path / name, clock_pictures([0, 0, 0]), chirp(), times=[0, 600, 1300], **settings)
    assert "20 minutes" in refusal(path)


def test_a_large_picture_is_refused(tmp_path):
    assert "4096" in refusal(write_video(tmp_path / "a.mp4", [Image.new("RGB", (4200, 16))], chirp(0.1)))


def test_sound_that_far_outlasts_the_picture_is_refused(tmp_path):
    assert "covers only" in refusal(write_video(tmp_path / "a.mp4", clock_pictures(EVEN[:5]), chirp()))
