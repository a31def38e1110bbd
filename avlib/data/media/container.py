"""Open a media file, and check that it is whole and within the limits before anything is decoded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from avlib.errors import AVLibError

VIDEO_SUFFIXES = ".3gp .avi .dv .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob .webm .wmv"
LONGEST_CLIP = 20 * 60  # seconds
LONGEST_SIDE = 4096  # pixels
DURATION_SLACK = 0.3  # seconds by which a whole file may fall short of the length in its header
BARE_SOUND = ("aac", "ac3", "eac3", "mp3")  # formats whose length FFmpeg may only guess from the bit rate
ARTWORK = Disposition.attached_pic | Disposition.timed_thumbnails


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open a file for reading. FFmpeg's errors become an `AVLibError` that names it."""
    try:
        with av.open(str(path.absolute())) as container:
            yield container
    except av.FFmpegError as error:
        unreadable = isinstance(error, OSError)
        cause = "cannot read it" if unreadable else "it is truncated, damaged or not a video or sound file"
        raise AVLibError(f"{path}: {cause} ({error.strerror}).") from error


def has_sound(path: Path) -> bool:
    """Tell whether a file has a sound track."""
    with open_media(path) as container:
        return bool(container.streams.audio)


def has_picture(path: Path) -> bool:
    """Tell whether a file has a video track."""
    with open_media(path) as container:
        return bool(picture_tracks(container))


def picture_tracks(container: InputContainer) -> list[av.VideoStream]:
    """Return the video track that a player takes, or an empty list. Cover art is none."""
    return _default_track([track for track in container.streams.video if not track.disposition & ARTWORK])


def sound_tracks(container: InputContainer) -> list[av.AudioStream]:
    """Return the sound track that a player takes, or an empty list."""
    return _default_track(container.streams.audio)


def _default_track[Track: Stream](tracks: Sequence[Track]) -> list[Track]:
    """Keep the first that is flagged as the default, or else the first."""
    return sorted(tracks, key=lambda track: not track.disposition & Disposition.default)[:1]


def check_limits(path: Path, container: InputContainer) -> None:
    """Refuse a file whose header says that it is too long or too large, or names an unknown codec."""
    # Some containers count their duration from zero, and others from their first timestamp.
    _check_length(path, _declared_length(container) - max(container.start_time or 0, 0) / av.time_base)
    for stream in (*picture_tracks(container), *sound_tracks(container)):
        if stream.codec_context is None:
            raise AVLibError(f"{path}: its {stream.type} codec is unknown. Export it as H.264 with AAC.")
    for video in (track.codec_context for track in picture_tracks(container)):
        if max(video.width, video.height) > LONGEST_SIDE:
            raise AVLibError(
                f"{path}: its picture is {video.width} x {video.height}, and the limit is {LONGEST_SIDE} "
                "pixels a side. Export it at a smaller size."
            )


def _declared_length(container: InputContainer) -> float:
    return 0.0 if container.format.name in BARE_SOUND else (container.duration or 0) / av.time_base


def _check_length(path: Path, seconds: float) -> None:
    """Refuse a length past the limit."""
    if seconds > LONGEST_CLIP + DURATION_SLACK:
        raise AVLibError(f"{path}: it is longer than the limit of {LONGEST_CLIP // 60} minutes. Cut it up.")


def checked_spans(path: Path) -> dict[str, tuple[float, float]]:
    """Read through a file's packets, and return when its "video" and its "audio" begin and end, in seconds.

    A track that is absent or empty is left out.
    """
    spans: dict[str, tuple[float, float]] = {}
    with open_media(path) as container:
        check_limits(path, container)
        used = (*picture_tracks(container), *sound_tracks(container))
        end, cut = 0.0, False
        for packet in container.demux():
            if not packet.size:
                continue
            cut = packet.is_corrupt
            if (stamp := packet.dts if packet.pts is None else packet.pts) is None:
                continue
            time, until = (float(t * packet.time_base) for t in (stamp, stamp + (packet.duration or 0)))
            end = max(end, until)
            if packet.stream in used:
                first, last = spans.get(packet.stream.type, (time, until))
                spans[packet.stream.type] = min(first, time), max(last, until)
                _check_length(path, until - first)
        declared = _declared_length(container)
        if container.format.name == "avi":  # FFmpeg shortens its duration to fit the file, but not its count
            counted = (s.frames * (s.time_base or 0) for s in container.streams.video)
            declared = max(declared, float(max(counted, default=0)))
        # A WAV file's last packet is marked as cut whenever its header leaves the length open.
        cut &= container.format.name != "wav"
    if cut or end < declared - DURATION_SLACK:
        promised = f" of {declared:.2f} s" if declared > end else ""
        raise AVLibError(f"{path}: the file is truncated: it ends after {end:.2f} s{promised}.")
    return spans
