"""A system on which ai-edge-litert cannot be installed."""

import sys

import pytest

from avlib import AVLibError
from avlib.data.tracking.following import FaceTracker


def test_real_video_says_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    message = r"needs the package ai-edge-litert.*Python 3\.14.*sound files work without it"
    with pytest.raises(AVLibError, match=message):
        FaceTracker(tmp_path)
