import base64
import io
import re
from collections import Counter
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from IPython.display import HTML
from markdown_it import MarkdownIt
from scipy.io import wavfile

from avlib import AVLibError
from avlib.data.corpus import GRID_TALKER as GRID
from avlib.progress import progress
from avlib.teaching import (
    media,
    page,
    players,
    quiz,
    record,
    saved_video,
    say,
    slider,
    table,
    tables,
    video_upload,
)
from avlib.workers import parallel

HOSTILE = '<script>alert("x")</script> ![](picture.png)'


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(page, "display", lambda output, **_: outputs.append(output))
    return outputs


def test_users_text_stays_text(shown):
    say(f"The talker in {HOSTILE}")
    slider(lambda _: HTML(""), HOSTILE, [HOSTILE], HOSTILE)
    pages = [MarkdownIt().render(shown[0].data), shown[1]["text/html"], table([HOSTILE], [[HOSTILE]]).data]
    pages.append(quiz({HOSTILE: {HOSTILE: HOSTILE, "Other": HOSTILE}}).data)
    for html in [*pages, players({HOSTILE: np.ones(800)}).data]:
        assert "&lt;script" in html
        assert "<script" not in html
        assert "<img" not in html


def test_compared_sounds_play_at_one_level_without_clipping(corpus):
    audio = corpus.test[0].audio
    html = players(
        {"quiet": 1e-4 * audio, "loud": 50 * audio, "click": audio + 99 * np.eye(1, len(audio))[0]}
    ).data
    quiet, loud, click = (
        wavfile.read(io.BytesIO(base64.b64decode(x)))[1] for x in re.findall('base64,([^"]+)', html)
    )
    np.testing.assert_allclose(quiet, loud, atol=1)
    assert -32 < 20 * np.log10(quiet.std() / 32768) < -20
    assert click.max() < 32767
    assert "autoplay" not in html


def test_the_practice_talker_is_never_recorded_as_grid(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("AVLIB_RECORD", str(tmp_path))
    with pytest.raises(AVLibError, match="must be made on GRID"):
        record("gmm", corpus, {"row": 1.0})


@pytest.mark.parametrize(
    ("talker", "value", "paper", "expected"),
    [
        (GRID, 1.001, None, f"E|This run: {GRID}|Ours|1.00|Peer|2.00 (recorded)"),
        (
            GRID,
            1,
            {"Ours": 3},
            f"E|Paper|This run: {GRID}|Ours|3.00|1.00|Peer|–|2.00 (recorded)",
        ),
        (
            GRID,
            5,
            None,
            f"E|Recorded: {GRID}|This run: {GRID}|Ours|1.00|5.00|Peer|2.00|–",
        ),
        ("Ann", 1, None, f"E|Recorded: {GRID}|This run: Ann|Ours|1.00|1.00|Peer|2.00|–"),
    ],
)
def test_a_table_shows_only_the_columns_that_differ(monkeypatch, talker, value, paper, expected):
    monkeypatch.setattr(tables, "_recorded_run", lambda: {"key": {"Ours": 1, "Peer": 2}})
    html = tables.results("key", "E", SimpleNamespace(talker=talker), {"Ours": value}, paper).data
    assert "|".join(re.findall(r">([^<]+)<", html)) == expected


def test_an_unknown_recorded_table_is_refused_and_the_known_ones_are_named():
    with pytest.raises(AVLibError, match=r"'adaptaton'.*\badaptation\b"):
        tables.recorded("adaptaton")


def test_the_right_option_is_anywhere_and_keeps_its_reason():
    places = Counter()
    for number in range(300):
        html = quiz({f"Question {number}?": {"A": "As a.", "B": "As b.", "C": "As c."}}).data
        options = re.findall(r">(\w)</summary>.*?<b>(.*?)</b> (.*?)<", html)
        assert sorted(options) == [("A", "Right.", "As a."), ("B", "No.", "As b."), ("C", "No.", "As c.")]
        places[options.index(min(options))] += 1
    assert all(70 < places[place] < 130 for place in range(3))


@pytest.mark.parametrize("options", [{"Alone": "Why."}, {"One": "Why.", "Two": ""}])
def test_a_question_needs_options_with_reasons(options):
    with pytest.raises(AVLibError, match="two options or more, each with a reason"):
        quiz({"Which?": options})


@pytest.mark.parametrize("folder", ["..", "../up", "/root", "", 'a"b'])
def test_uploads_go_only_beside_the_notebook(folder):
    with pytest.raises(AVLibError, match="a folder for uploads"):
        video_upload(folder)


def test_a_kept_video_is_not_in_the_output_and_a_large_one_never_is(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(media, "LARGEST_EMBEDDED", 1000)
    with pytest.raises(AVLibError, match="too much for a page"):
        saved_video(corpus.test[0], "me", keep=False)
    html = saved_video(corpus.test[0], "me & you").data
    assert 'src="me%20%26%20you.mp4"' in html
    assert "Download me &amp; you.mp4" in html
    assert [path.name for path in tmp_path.iterdir()] == ["me & you.mp4"]


def test_a_terminal_keeps_its_bar_and_workers_show_none(capfd):
    def count(label):
        return sum(progress(range(3), label, delay=0))

    with joblib.parallel_config(n_jobs=2):
        assert parallel(2)([joblib.delayed(count)("In a worker")]) == [count("Counting")]
    printed = capfd.readouterr().err
    assert "Counting" in printed
    assert "In a worker" not in printed
