"""The avlib command, as a user runs it."""

import io
import shutil
import signal
import subprocess
import sys
import warnings
from unittest import mock

import av
import numpy as np
import pytest
from media import RATE, chirp, clock_pictures, pictures_and_sound, shared_folder, write_video
from PIL import Image
from scipy.io import wavfile
from test_faces import two_shot

import avlib
from avlib.__main__ import main
from avlib.command import actions
from avlib.data import load_sound
from avlib.data.media.decode import read_audio
from avlib.enhancement import quality
from avlib.features import add_noise
from avlib.progress import progress, style


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in this process and in an empty folder. Returns its output and its warnings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)  # put back afterwards
    monkeypatch.setattr(style, "bar", style.bar)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments):
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            main(list(map(str, arguments)))
        return capsys.readouterr().out, [str(warning.message) for warning in caught]

    return run


@pytest.fixture
def refusal(run):
    def refusal(*arguments):
        with pytest.raises(SystemExit) as caught:
            run(*arguments)
        assert "\n" not in caught.value.code
        return caught.value.code

    return refusal


@pytest.fixture(scope="module")
def models(tmp_path_factory, small_systems):
    folder = tmp_path_factory.mktemp("models")
    return {name: system.save(folder / name) for name, system in small_systems.items()}


@pytest.fixture(scope="module")
def videos():
    return sorted(shared_folder().glob("grid/s1/*.mpg"))[:6]


@pytest.fixture
def folder(tmp_path, videos):
    (folder := tmp_path / "me").mkdir()
    for video in videos:
        shutil.copy(video, folder)
        shutil.copy(video.parents[1] / f"alignments/s1/{video.stem}.align", folder)
    return folder


def shell(*arguments, flags=()):
    command = [sys.executable, *flags, "-m", "avlib", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_help_and_version_import_nothing_slow():
    done = shell("--help", flags=["-X", "importtime"])
    assert all(name in done.stdout for name in ("enhance", "train", "transcribe", "faces", "grid", "prepare"))
    assert "argparse" in done.stderr
    assert "numpy" not in done.stderr
    assert shell("--version").stdout == f"avlib {avlib.__version__}\n"


@pytest.mark.parametrize(
    "arguments", ["", "enhance a.mp4", "enhance a b --face 0", "enhance missing.mp4 b.wav"]
)
def test_an_error_is_one_line(arguments):
    done = shell(*arguments.split())
    assert done.returncode
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


@pytest.mark.parametrize("terminal", [True, False])
def test_bars_are_drawn_on_a_terminal_and_not_in_a_log(run, monkeypatch, terminal):
    monkeypatch.setattr(actions, "prepare", lambda: list(progress(range(3), "Counting", delay=0)))
    monkeypatch.setattr(sys, "stderr", stream := mock.Mock(wraps=io.StringIO(), isatty=lambda: terminal))
    run("prepare")
    assert ("Counting" in stream.getvalue()) == terminal


def test_a_sound_file_is_cleaned_without_the_tracker_and_with_one_line_of_warning(
    tmp_path, corpus, monkeypatch
):
    monkeypatch.setenv("AVLIB_MODELS", str(tmp_path / "no tracker"))
    noisy = add_noise(corpus.test[0], "white", 0).save(tmp_path / "noisy.wav")
    done = shell("enhance", noisy, tmp_path / "out.wav")
    assert done.stderr == f"Warning: {noisy}: it has no video track. Going by the sound alone.\n"
    assert wavfile.read(tmp_path / "out.wav")[0] == 16000
    before, after = (
        quality(corpus.test[0], read_audio(path, 8000)) for path in (noisy, tmp_path / "out.wav")
    )
    assert after["ESTOI"] > before["ESTOI"]


def test_a_strangers_video_is_cleaned_with_no_training(tmp_path):
    source = shared_folder() / "talkers/s26_swiz3n.mpg"
    (pictures, sound), clean = pictures_and_sound(source), avlib.load_clip(source, 16000)
    hiss = np.random.default_rng(0).normal(0, sound.std() / 2, len(sound))
    noisy = write_video(tmp_path / "noisy.mov", pictures, sound + hiss)
    done = shell("enhance", noisy, cleaned := tmp_path / "cleaned.mp4")
    assert (done.returncode, done.stdout) == (0, f"Wrote {cleaned}\n")
    assert "INFO" not in done.stderr
    before, after = (quality(clean, read_audio(p, 16000)[: len(clean.audio)]) for p in (noisy, cleaned))
    assert after["ESTOI"] > before["ESTOI"]


@pytest.mark.parametrize("options", [["--sound-only"], []])
def test_a_video_without_a_face_keeps_its_picture(run, refusal, tmp_path, options):
    if not options:
        shared_folder()  # as for every test that needs the tracker's files
    write_video(tmp_path / "room.mkv", clock_pictures(np.arange(50) / 25), chirp())
    _, said = run("enhance", "room.mkv", "out.mp4", *options)
    assert ["no face" in line and "by the sound" in line for line in said] == ([] if options else [True])
    with av.open("room.mkv") as before, av.open("out.mp4") as after:
        assert list(map(bytes, after.demux(video=0))) == list(map(bytes, before.demux(video=0)))
    if not options:
        assert "no face" in refusal("enhance", "room.mkv", "other.mp4", "--face", 1)


def test_an_output_is_checked_before_any_work(refusal, tmp_path, monkeypatch):
    monkeypatch.setattr(actions, "load_clip", lambda *_, **__: pytest.fail("it began the work"))
    write_video(tmp_path / "a.mp4", clock_pictures([0, 0.04]))
    wavfile.write("a.wav", RATE, chirp())
    (tmp_path / "link.mp4").symlink_to("a.mp4")
    for name, mode in (("old.mp4", 0o644), ("kept.mp4", 0o444)):
        (tmp_path / name).write_text("mine")
        (tmp_path / name).chmod(mode)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "--force" in refusal("enhance", "a.mp4", "old.mp4")
    for name, cause in {
        "a.mp4": "an input",
        "link.mp4": "an input",
        "a.wav": "an input",
        "kept.mp4": "read-only",
        "no/out.mp4": "cannot write",
        "out.gif": "must end in",
    }.items():
        assert cause in refusal("enhance", "a.mp4", name, "--force")
    assert "an input" in refusal("train", ".", "a.mp4", "--force")
    assert "missing.wav" in refusal("train", ".", "model", "--noise", "missing.wav")
    assert "for the enhancer" in refusal("train", ".", "model", "--system", "wiener", "--noise", "a.wav")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_force_replaces_a_file(run, tmp_path, corpus):
    corpus.test[0].save("a.wav")
    (tmp_path / "out.wav").write_text("old")
    run("enhance", "a.wav", "out.wav", "--force")
    assert load_sound("out.wav").duration == pytest.approx(corpus.test[0].duration)


def test_a_model_of_the_wrong_kind_is_refused(refusal, models, corpus):
    corpus.test[0].save("a.wav")
    assert "cannot clean" in refusal("enhance", "a.wav", "b.wav", "--model", models["TemplateMatcher"])
    assert "cannot transcribe" in refusal("transcribe", "a.wav", "--model", models["VisualWiener"])
    assert "a.wav" in refusal("transcribe", "a.wav", "--model", "a.wav")
    avlib.load_model(models["TemplateMatcher"]).set_params(streams="video").save("lips")
    for options in ([], ["--sound-only"]):
        assert "needs the lips" in refusal("transcribe", "a.wav", "--model", "lips", *options)


@pytest.mark.parametrize("options", [["--sound-only"], []])
def test_a_wiener_filter_cleans_a_sound_file(run, models, corpus, options):
    noisy = add_noise(corpus.test[0], "white", 5).save("a.wav")
    run("enhance", noisy, "b.wav", "--model", models["VisualWiener"], *options)
    before, after = (quality(corpus.test[0], load_sound(path).audio) for path in (noisy, "b.wav"))
    assert after["ESTOI"] > before["ESTOI"] + 0.03


def test_a_sound_file_is_transcribed_at_the_models_rate(run, models, corpus):
    clip, model = corpus.train[0], models["MultiStreamRecognizer"]
    clip.save("a.wav")
    assert run("transcribe", "a.wav", "--model", model)[0] == clip.text + "\n"
    rows = [
        line.split("\t") for line in run("transcribe", "a.wav", "--model", model, "--times")[0].splitlines()
    ]
    assert [row[2] for row in rows] == clip.text.split()
    assert np.allclose([float(row[0]) for row in rows], [word.start for word in clip.words], atol=0.1)


def test_the_enhancer_is_adapted_on_every_clip_whatever_its_labels(run, refusal, folder, videos):
    (folder / f"{videos[0].stem}.align").write_bytes(b"\xff 1 2")
    (folder / f"{videos[1].stem}.align").unlink()
    wavfile.write("fan.wav", RATE, np.random.default_rng(0).normal(0, 0.1, RATE))
    printed, _ = run("train", folder, "me.avlib", "--noise", "fan.wav", "--steps", 2)
    model = avlib.load_model("me.avlib")
    assert model.report_ in printed
    assert "18 s" in printed
    assert "--force" in refusal("train", folder, "me.avlib")
    run("enhance", videos[0], "out.wav", "--model", "me.avlib")
    expected = model.enhance(avlib.load_clip(videos[0], 16000))
    assert np.corrcoef(load_sound("out.wav", 16000).audio, expected)[0, 1] > 0.9999


def test_a_recognizer_is_trained_and_transcribes(run, folder, videos):
    assert "6 clips" in run("train", folder, "words.avlib", "--system", "recognizer")[0]
    labels = (folder / f"{videos[0].stem}.align").read_text().split()[2::3]
    spoken = [word for word in labels if word not in ("sil", "sp")]
    assert run("transcribe", videos[0], "--model", "words.avlib")[0].split() == spoken


def test_faces_are_listed_drawn_and_chosen(run, refusal, tmp_path, videos):
    pictures, sound = pictures_and_sound(videos[0])
    listener = pictures_and_sound(shared_folder() / "talkers/s4_lwbsza.mpg")[0][0]
    write_video(tmp_path / "two.mp4", [two_shot(listener, picture) for picture in pictures], sound)
    rows = [line.split() for line in run("faces", "two.mp4", "faces.png")[0].splitlines()[1:3]]
    assert [(*row[:2], "followed" in row) for row in rows] == [("1", "left", False), ("2", "right", True)]
    with Image.open("faces.png") as sheet:
        assert sheet.width == 2 * actions.TILE
    assert any("Following face 2" in line for line in run("enhance", "two.mp4", "a.wav")[1])
    assert not any("Following" in line for line in run("enhance", "two.mp4", "b.wav", "--face", 1)[1])
    assert (tmp_path / "a.wav").read_bytes() != (tmp_path / "b.wav").read_bytes()
    assert "no face" in refusal("enhance", "two.mp4", "c.wav", "--face", 3)
