"""A video's picture into another file: copied where that file can hold it, and else encoded again."""

import io
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import dropwhile, islice
from pathlib import Path

import av
import numpy as np
from av.bitstream import BitStreamFilterContext
from av.container import InputContainer, OutputContainer

from avlib.data.media.container import open_media, picture_tracks
from avlib.data.media.decode import View, timed_frames
from avlib.data.media.encode import encode_frames
from avlib.data.media.upright import first_frame, upright_frames
from avlib.data.units import VIDEO_RATE
from avlib.progress import progress

FASTEST = 120  # frames a second; a higher nominal rate is only a browser's clock
TRIAL_PACKETS = 8
MATROSKA = ("matroska", "webm")


def picture_packets(path: Path, start: float, output: OutputContainer) -> Iterator[av.Packet]:
    """Add a video's picture to `output` as a track, and yield its packets, with `start` seconds as zero."""
    kind = output.format.name
    times = _showing_times(path, kind) if _survives_copying(path, kind) else None
    with open_media(path) as video:
        stream = picture_tracks(video)[0]
        if times is not None:
            yield from _copy(stream, _restamped(stream, times, start), output)
            return
        warnings.warn(
            f"{path}: its picture ({_codec(stream)}) cannot be copied into a file of this kind "
            f"({kind}) as it is, so it is encoded again, with a small loss.",
            stacklevel=1,
        )
        frames = progress(upright_frames(path, video, start), "Encoding the picture", stream.frames or None)
        yield from encode_frames(output, frames, _rate(stream), crf=18)


def _survives_copying(path: Path, kind: str) -> bool:
    """Copy a few packets into a format, and see whether they show as before. Its codec list is no guide."""
    with open_media(path) as video:
        stream = picture_tracks(video)[0]
        first = first_frame(path, (frame for _, frame in timed_frames(path, video)))
        wanted = View.of(first, stream), first.format.name
    with open_media(path) as video:
        stream = picture_tracks(video)[0]
        packets = [av.Packet(bytes(packet)) for packet in islice(_packets(stream), TRIAL_PACKETS)]
        for index, packet in enumerate(packets):
            packet.pts = packet.dts = index
            packet.duration, packet.time_base, packet.is_keyframe = 1, Fraction(1, VIDEO_RATE), not index
        try:
            with av.open(file := io.BytesIO(), "w", kind) as trial:
                trial.mux(list(_copy(stream, packets, trial)))
            with av.open(io.BytesIO(file.getvalue()), "r") as copy:
                shown = next(copy.decode(video=0))
                return (View.of(shown, copy.streams.video[0]), shown.format.name) == wanted
        except av.FFmpegError, ValueError, IndexError, StopIteration:
            return False


def _copy(
    stream: av.VideoStream, packets: Iterable[av.Packet], output: OutputContainer
) -> Iterator[av.Packet]:
    track = output.add_stream_from_template(stream, opaque=True)
    track.codec_context.framerate = _rate(stream)
    codec, matroska = _codec(stream), output.format.name in MATROSKA
    if codec == "prores":  # whose tag names its profile
        track.codec_context.codec_tag = stream.codec_context.codec_tag
    elif codec == "hevc" and not matroska:
        track.codec_context.codec_tag = "hvc1"  # the only tag that Apple's players take
    if (aspect := stream.sample_aspect_ratio) and aspect != (stream.codec_context.sample_aspect_ratio or 1):
        track.codec_context.sample_aspect_ratio = aspect
        if matroska and codec in ("h264", "hevc"):  # PyAV cannot set it in Matroska, so it goes in the stream
            setting = f"{codec}_metadata=sample_aspect_ratio={aspect.numerator}/{aspect.denominator}"
            rewriter = BitStreamFilterContext(setting, stream, track)
            packets = _rewritten(packets, rewriter)
    for packet in packets:
        packet.stream = track
        yield packet


def _rewritten(packets: Iterable[av.Packet], rewriter: BitStreamFilterContext) -> Iterator[av.Packet]:
    for packet in packets:
        unit = packet.time_base
        for result in rewriter.filter(packet):
            result.time_base = unit
            yield result


def _packets(stream: av.VideoStream) -> Iterator[av.Packet]:
    """Yield a track's packets from its first key frame, since nothing before that can be shown."""
    assert isinstance(stream.container, InputContainer)
    return dropwhile(lambda p: not p.is_keyframe, (p for p in stream.container.demux(stream) if p.size))


def _restamped(stream: av.VideoStream, times: np.ndarray, start: float) -> Iterator[av.Packet]:
    """Yield the packets with times of showing and of decoding. Most formats store only one of the two."""
    assert stream.time_base
    shown = times - round(start / stream.time_base)
    order, steps = np.argsort(shown, kind="stable"), np.arange(len(shown))
    shown[order] = rising = np.maximum.accumulate(shown[order] - steps) + steps  # no two may be equal
    lead = (order - steps).max()  # the most places by which a picture is decoded late
    period = math.ceil(1 / (_rate(stream) * stream.time_base))
    decoded = np.concatenate([rising[0] - period * np.arange(lead, 0, -1), rising])
    for packet, pts, dts in zip(_packets(stream), shown.tolist(), decoded.tolist(), strict=False):
        packet.pts, packet.dts, packet.duration = pts, dts, packet.duration or period
        yield packet


def _showing_times(path: Path, kind: str) -> np.ndarray | None:
    """Return when each packet's picture is shown, in the track's unit, or None if a copy would err."""
    with open_media(path) as video:
        packets = [(packet.pts, packet.is_discard) for packet in _packets(picture_tracks(video)[0])]
        # A trimmed MP4 keeps what was cut, marked as discarded. Matroska cannot hide what comes first.
        stamps = [pts for pts, _ in dropwhile(lambda packet: packet[1], reversed(packets))][::-1]
        if not stamps or (packets[0][1] and kind in MATROSKA):
            return None
        if video.format.name != "avi" and None not in stamps:
            return np.array(stamps)
    with open_media(path) as video:
        unit = picture_tracks(video)[0].time_base or 1
        times = [round(time / unit) for time, _ in timed_frames(path, video)]
    with open_media(path) as video, suppress(av.FFmpegError):
        stream, order = picture_tracks(video)[0], []
        for index, packet in enumerate(_packets(stream)):  # numbered, they come back in the order of showing
            packet.pts = packet.dts = index
            order += [frame.pts or 0 for frame in stream.decode(packet)]
        order += [frame.pts or 0 for frame in stream.decode()]
        if len(times) == len(stamps) and sorted(order) == list(range(len(stamps))):
            return np.array(times)[np.argsort(order)]
    return None


def _codec(stream: av.VideoStream) -> str:
    return stream.codec_context.codec.canonical_name


def _rate(stream: av.VideoStream) -> Fraction:
    nominal = stream.guessed_rate
    return Fraction(nominal.num, nominal.den) if 0 < nominal <= FASTEST else Fraction(VIDEO_RATE)
