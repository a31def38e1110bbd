"""A video's frames as a player shows them, ready to be encoded again."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer
from av.filter import Graph

from avlib.data.media.container import picture_tracks
from avlib.data.media.decode import View, timed_frames
from avlib.data.units import VIDEO_RATE
from avlib.errors import AVLibError


def upright_frames(path: Path, video: InputContainer, start: float) -> Iterator[tuple[float, av.VideoFrame]]:
    """Yield the frames from `start` on as a player shows them, keeping their colours and depth."""
    stream = picture_tracks(video)[0]
    assert stream.time_base
    frames = (_stamped(f, time, stream.time_base) for time, f in timed_frames(path, video) if f is not None)
    first = first_frame(path, frames)
    view, graph = View.of(first, stream), Graph()
    turn = -math.radians(view.rotation)
    # YUV keeps its matrix. RGB has none, and gets the one that it is then tagged with.
    matrix = ":out_color_matrix=bt709:out_range=tv" if first.format.is_rgb or first.format.has_palette else ""
    steps = [
        ("bwdif", "mode=send_frame:deint=interlaced") if first.interlaced_frame else None,
        ("scale", f"{view.width}:{view.height}{matrix}"),
        ("format", "yuv420p10le" if first.format.components[0].bits > 8 else "yuv420p"),
        ("vflip", None) if view.flipped else None,
        ("rotate", f"{turn}:ow=rotw({turn}):oh=roth({turn})") if view.rotation else None,
        ("crop", "floor(iw/2)*2:floor(ih/2)*2:0:0"),  # as H.264 needs
        ("sidedata", "mode=delete:type=DISPLAYMATRIX"),
        ("buffersink", None),
    ]
    source = graph.add(
        "buffer",
        f"video_size={first.width}x{first.height}:pix_fmt={first.format.name}:time_base={stream.time_base}:"
        f"colorspace={first.colorspace}:range={first.color_range}",
    )
    graph.link_nodes(source, *(graph.add(*step) for step in steps if step)).configure()
    for frame in chain([first], frames, [None]):
        graph.vpush(frame and frame.reformat(first.width, first.height, first.format.name))
        while True:
            try:
                shown = graph.vpull()
            except av.BlockingIOError, av.EOFError:
                break
            assert shown.time is not None
            if shown.time - start > -0.5 / VIDEO_RATE:
                yield shown.time - start, shown


def _stamped(frame: av.VideoFrame, time: float, unit: av.AVRational) -> av.VideoFrame:
    frame.pts, frame.time_base = round(time / unit), unit
    return frame


def first_frame(path: Path, frames: Iterable[av.VideoFrame | None]) -> av.VideoFrame:
    """Return the first of a file's frames that is not damaged."""
    if (first := next((frame for frame in frames if frame is not None), None)) is None:
        raise AVLibError(f"{path}: none of its pictures can be decoded. Save the sound alone as .wav.")
    return first
