"""Sound and pictures out of a media file, on one clock."""

from collections import deque
from collections.abc import Iterator
from itertools import compress, groupby
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from avlib.cache import Source
from avlib.data.media.container import open_media, picture_tracks, sound_tracks
from avlib.data.units import VIDEO_RATE
from avlib.errors import AVLibError

LONGEST_HOLD = 0.1  # seconds for which one picture may stand in for those around it
DRIFT = 0.03  # seconds by which the sound may stray from its timestamps before it is put back
RESTART = 0.5  # seconds by which timestamps never run backwards within one recording
DEAD_CHANNEL = 0.05  # of the loudest channel's RMS


def read_audio(path: Path, rate: int) -> np.ndarray:
    """Decode a file's sound to mono at `rate` Hz, shape (samples,). Gaps in its timestamps become silence."""
    parts = []
    with open_media(path) as container:
        for _, frames in groupby(_placed_sound(path, container, rate), key=lambda pair: _format(pair[1])):
            resampler = av.AudioResampler("flt", rate=rate)
            chunks: list[np.ndarray] = []
            owed = 0  # samples to add, or to drop if negative
            for shift, frame in frames:
                channels, owed = frame.layout.nb_channels, owed + shift
                if owed > 0:
                    chunks.append(np.zeros((owed, channels), np.float32))
                    owed = 0
                for chunk in resampler.resample(frame):
                    chunks.append(chunk.to_ndarray().reshape(-1, channels)[-owed:])
                    owed = min(0, owed + chunk.samples)
            chunks += [chunk.to_ndarray().reshape(-1, channels) for chunk in resampler.resample(None)]
            if chunks:
                parts.append(_mix_down(path, np.concatenate(chunks)))
    if not parts:
        raise AVLibError(f"{path}: its sound track is empty.")
    return np.concatenate(parts)


def sound_start(sources: tuple[Source, ...]) -> float:
    """Return the time of the first sample on the video's clock. A separate file begins with the picture."""
    with open_media(sources[0].path) as container:
        if len(sources) > 1:
            return next((time for time, _ in timed_frames(sources[0].path, container)), 0.0)
        return next((frame.time or 0.0 for frame in container.decode(sound_tracks(container)[0])), 0.0)


def read_pictures(path: Path, ticks: np.ndarray) -> Iterator[Image.Image | None]:
    """Yield the upright RGBX picture nearest to each tick (seconds on the file's clock), or None if lost."""
    with open_media(path) as container:
        frames, stream = timed_frames(path, container), picture_tracks(container)[0]
        converter = VideoReformatter()  # setting one up takes longer than converting a frame
        current, following = next(frames, None), next(frames, None)
        if current is None:
            raise AVLibError(f"{path}: its video track is empty.")
        for tick in ticks:
            while following is not None and (
                following[0] <= tick or abs(following[0] - tick) <= abs(current[0] - tick)
            ):
                current, following = following, next(frames, None)
            time, frame = current
            near = abs(time - tick) <= LONGEST_HOLD
            yield _upright(frame, stream, converter) if frame is not None and near else None
        deque(frames, maxlen=0)  # read on to the end, where a cut shows


class View(NamedTuple):
    """How a player shows a stored frame: stretched to a size, then flipped top to bottom, then turned."""

    width: int
    height: int
    flipped: bool
    rotation: int  # degrees anticlockwise

    @classmethod
    def of(cls, frame: av.VideoFrame, stream: av.VideoStream) -> View:
        """Read the pixels' aspect and the display matrix."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        # PyAV's rotation is the direction of the matrix's first row. A mirror shows only in the determinant.
        flipped = matrix and np.linalg.det(np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2]) < 0
        width = round(frame.width * float(stream.sample_aspect_ratio or 1))
        return cls(width, frame.height, bool(flipped), frame.rotation)


def _upright(frame: av.VideoFrame, stream: av.VideoStream, converter: VideoReformatter) -> Image.Image:
    view = View.of(frame, stream)
    (pixels,) = converter.reformat(frame, view.width, view.height, "rgb0").planes
    # Pillow holds four bytes for a pixel, so it takes this layout without a copy.
    picture = Image.frombuffer("RGBX", view[:2], np.asarray(pixels), "raw", "RGBX", pixels.line_size, 1)
    picture = picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if view.flipped else picture
    return picture.rotate(view.rotation, expand=True) if view.rotation else picture


def timed_frames(path: Path, container: InputContainer) -> Iterator[tuple[float, av.VideoFrame | None]]:
    """Yield each frame's time, and the frame unless it is damaged."""
    stream = picture_tracks(container)[0]
    period = 1 / float(stream.guessed_rate or VIDEO_RATE)
    # AVI stamps its packets in the order of decoding, which is not the order of showing.
    in_order: deque[float] | None = deque() if container.format.name == "avi" else None
    undecodable: list[float] = []
    time, damaged = -period, False
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            damaged = True
            if packet.pts is not None:
                undecodable = sorted([*undecodable, float(packet.pts * packet.time_base)])
            continue
        if in_order is not None and packet.dts is not None:
            in_order.append(float(packet.dts * packet.time_base))
        for frame in frames:
            stamp = in_order.popleft() if in_order else frame.time
            time = time + period if stamp is None else stamp  # MPEG stamps only some of its frames
            while undecodable and undecodable[0] < time:
                yield undecodable.pop(0), None
            damaged = frame.is_corrupt
            yield time, None if damaged else frame
    yield from ((lost, None) for lost in undecodable)
    if damaged and container.format.name.startswith("mpeg"):  # which has no length to check against
        raise AVLibError(f"{path}: the file is truncated: it ends inside the picture at {time:.2f} s.")


def _placed_sound(path: Path, container: InputContainer, rate: int) -> Iterator[tuple[int, av.AudioFrame]]:
    """Yield each frame, with the samples at `rate` Hz by which it is later than the last one's end."""
    if not (tracks := sound_tracks(container)):
        raise AVLibError(f"{path}: it has no sound track.")
    due = None
    for frame in container.decode(tracks[0]):
        due = (frame.time or 0.0) if due is None else due
        late = 0.0 if frame.time is None else frame.time - due
        if late < -RESTART:
            raise AVLibError(
                f"{path}: its clock restarts at {due:.2f} s, as in joined files. Export it again."
            )
        shift = round(late * rate) if abs(late) > DRIFT else 0
        due += shift / rate + frame.samples / frame.sample_rate
        yield shift, frame


def _format(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


def _mix_down(path: Path, channels: np.ndarray) -> np.ndarray:
    """Average the live channels of (samples, channels), inverting any that is wired back to front."""
    if not np.isfinite(channels).all():
        raise AVLibError(f"{path}: its sound has NaN or infinite samples.")
    levels = np.array([channel.std(dtype=float) for channel in channels.T])
    loudest = channels[:, levels.argmax()]
    live = list(compress(channels.T, levels >= DEAD_CHANNEL * levels.max()))
    total = np.zeros(len(channels), np.float32)
    for channel in live:
        inverted = channel @ loudest < -0.5 * np.linalg.norm(channel) * np.linalg.norm(loudest)
        total += -channel if inverted else channel
    return (total if total @ live[0] >= 0 else -total) / np.float32(len(live))
