"""The stretches of a clip that show no face, or a frozen one, where the systems go by the sound."""

import warnings

import numpy as np
from scipy.ndimage import binary_dilation, binary_erosion, binary_opening

from avlib.data.clip import Clip
from avlib.features.spectra import frame_blocks, frame_count, upsample

LONGEST_FADE = 3  # video frames; over so few, a cross-fade is still close to what the lips did
LONGEST_WARM_UP = 12  # video frames that a camera may drop as it starts, before anyone speaks
STILL = 0.25  # mean change in grey level between frames; a live camera's noise alone is larger
SHORTEST_FREEZE = 4  # repeats of a frame; a slow camera gives fewer


def live_frames(clip: Clip) -> np.ndarray:
    """Tell which video frames are neither bridged nor frozen, shape (frames,)."""
    later, earlier, change = clip.mouths[1:], clip.mouths[:-1], np.empty(len(clip.mouths) - 1)
    for block in frame_blocks(len(change)):
        change[block] = np.abs(later[block].astype(np.int16) - earlier[block]).mean(axis=(1, 2))
    frozen = binary_opening(np.pad(change < STILL, 1), np.ones(SHORTEST_FREEZE))
    return ~(clip.bridged | frozen[:-1] | frozen[1:])


def frozen_frames(clip: Clip) -> np.ndarray:
    """Tell which video frames lie well inside a frozen stretch, shape (frames,).

    That leaves out two at each end, where the picture is still close to what the lips did.
    """
    return binary_erosion(~live_frames(clip), iterations=2, border_value=1) & ~clip.bridged


def face_gaps(clip: Clip) -> np.ndarray:
    """Tell which video frames are bridged by a picture that cannot stand for the lips, shape (frames,).

    That leaves out a brief cross-fade, and a brief opening, whose still mouth rightly shows a pause.
    """
    bridged = clip.bridged[: len(clip.mouths)]
    if bridged.all():
        return bridged
    gaps = binary_opening(bridged, np.ones(LONGEST_FADE + 1))
    if (first_shown := bridged.argmin()) <= LONGEST_WARM_UP:
        gaps[:first_shown] = False
    return gaps


def clear_of(lost: np.ndarray, clip: Clip) -> np.ndarray:
    """Tell which audio frames are not in or beside a `lost` video frame, shape (frames at 100 Hz,)."""
    near = binary_dilation(lost)[:, None].astype(float)
    return upsample(near, frame_count(len(clip.audio), clip.sample_rate))[:, 0] < 0.5


def warn_if_faceless(clip: Clip, consequence: str) -> None:
    """Warn if most of a clip lies in `face_gaps`. `consequence` says what a system does about it."""
    if 2 * face_gaps(clip).sum() > len(clip.mouths):
        warnings.warn(f"{clip.name}: most of it shows no face, so there {consequence}.", stacklevel=1)
