"""Draw the simulated talker's mouth as a camera and a lip tracker would deliver it.

The face has coordinates of its own, in pixels: x to the right and y down, from the middle of the closed lips.
Grey levels run from 0 to 255.
"""

import functools

import numba
import numpy as np
from scipy.ndimage import gaussian_filter

from avlib.data.practice.articulation import Articulation, smooth_noise
from avlib.data.units import MOUTH_SHAPE, OUTER_LIP

REACH = 64  # the face is described this far from its origin, at every whole pixel
AXIS = np.arange(-REACH, REACH + 1.0)
HALF_WIDTH = 21.0
LIP_TRAVEL = 15.0  # the gap between the lips at an opening of 1
JAW_TRAVEL = 8.0
SOFTNESS = 1.6  # the width of a sharp edge, as the lens blurs it
SENSOR_NOISE = 1.2  # standard deviation in grey levels, about as in GRID's still frames
TRACKER_NOISE = 0.2  # standard deviation in pixels


def draw_mouths(articulation: Articulation, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draw a moving mouth, with head movement, changing light and sensor noise.

    Parameters
    ----------
    articulation : Articulation
        The articulators' tracks.
    rng : Generator
        The source of the pose, the light and the noise.

    Returns
    -------
    mouths : ndarray of uint8, shape (frames, 56, 80)
        Grey crops, centred on the outer lip contour but for the tracker's error.
    landmarks : ndarray of float32, shape (frames, 40, 2)
        The lip contours in the crops' pixels, laid out as in `Clip`.
    """
    frames = len(articulation.opening)

    def drift(between_clips: float, within_clip: float, smoothness: float = 10) -> np.ndarray:
        return rng.normal(0, between_clips) + within_clip * smooth_noise((frames,), smoothness, rng)

    # The tracker undoes most of the head's movement. This is what it leaves.
    zoom = (1 + drift(0.015, 0.008)) * np.exp(1j * drift(0.015, 0.012))  # scale and roll
    yaw = drift(0.0012, 0.0008)  # the face's x is u + yaw u², so that one side is foreshortened
    points = _lip_points(articulation)
    across = 2 * points.real / (1 + np.sqrt(1 + 4 * yaw[:, None] * points.real))
    points = zoom[:, None] * (across + 1j * points.imag)
    centre = complex(MOUTH_SHAPE[1] - 1, MOUTH_SHAPE[0] - 1) / 2
    origin = centre - points[:, OUTER_LIP].mean(1) + drift(0.15, 0.12, 2) + 1j * drift(0.15, 0.12, 2)
    points += origin[:, None]

    _, jaw, _, rounding, tuck, tongue = articulation
    light = np.column_stack([1 + drift(0.04, 0.015), drift(0.0012, 0.0005) + yaw / 2, drift(0.001, 0.0005)])
    pictures = _draw(
        _skin(),
        _lip_edges(articulation, AXIS[None]),
        np.column_stack([JAW_TRAVEL * np.maximum(jaw, 0), rounding, tuck, tongue]),
        np.column_stack([origin.real, origin.imag, (1 / zoom).real, (1 / zoom).imag, yaw]),
        light,
    )
    pictures += SENSOR_NOISE * rng.standard_normal(pictures.shape, dtype=np.float32)

    # A tracker's errors are shared by neighbouring points, and last for a few frames.
    errors = gaussian_filter(
        rng.normal(size=(frames, 20, 2)), (0.8, 1.5, 0), mode=("reflect", "wrap", "wrap")
    )
    errors = np.tile(errors / errors.std(), (1, 2, 1)) + rng.normal(0, 0.4, (frames, 40, 2))
    landmarks = np.stack([points.real, points.imag], axis=-1) + TRACKER_NOISE * errors
    return pictures.clip(0, 255).round().astype(np.uint8), landmarks.astype(np.float32)


def _half_widths(articulation: Articulation) -> tuple[np.ndarray, np.ndarray]:
    """Return the outer and the inner contour's half-widths, each of shape (frames, 1)."""
    outer = HALF_WIDTH + 3.2 * articulation.spread - 0.8 * articulation.jaw
    return outer[:, None], (outer * (0.88 - 0.3 * articulation.rounding))[:, None]


def _lip_edges(articulation: Articulation, x: np.ndarray) -> np.ndarray:
    """Return y at each `x` for the lips' four edges from top to bottom, shape (frames, 4, points)."""
    opening, jaw, spread, rounding, tuck, _ = (track[:, None] for track in articulation)
    outer, inner = (np.maximum(1 - (x / half) ** 2, 0) for half in _half_widths(articulation))
    gap = LIP_TRAVEL * np.maximum(opening, 0)
    fullness = 1 + 0.3 * rounding - 0.12 * spread + 0.9 * np.minimum(opening, 0)

    # The lips meet on a line that sinks with the jaw, and whose ends a smile raises.
    seam = 0.22 * gap + 1.2 * jaw - 1.2 * tuck + (0.6 - 1.2 * spread) * (1 - outer)
    cupids_bow = 1 - 0.2 * np.exp(-((x / 2.6) ** 2))
    upper_lip = 5.8 * fullness * cupids_bow * outer**0.9
    lower_lip = 8.0 * fullness * (1 - 0.4 * tuck) * outer**0.75
    heights = [
        -gap / 2 * outer**0.7 - upper_lip,
        -gap / 2 * inner**0.7,
        gap / 2 * inner**0.8,
        gap / 2 * outer**0.8 + lower_lip,
    ]
    return seam[:, None] + np.stack(heights, axis=1)


def _lip_points(articulation: Articulation) -> np.ndarray:
    """Return the 40 landmarks on the face as x + iy, shape (frames, 40)."""
    along = np.sin(1.1 * np.linspace(-1, 1, 11)) / np.sin(1.1)  # closer together near the corners
    contours = []
    for half_width, (top, bottom) in zip(_half_widths(articulation), ((0, 3), (1, 2)), strict=True):
        x = half_width * along
        edges = x[:, None] + 1j * _lip_edges(articulation, x)
        contours += [edges[:, top], edges[:, bottom, -2:0:-1]]
    return np.hstack(contours)


@functools.cache
def _skin() -> np.ndarray:
    """Return the face without its mouth, indexed by (y, x) on `AXIS`."""
    x, y = AXIS[None], AXIS[:, None]

    def patch(centre_x: np.ndarray | float, centre_y: float, width: float, height: float) -> np.ndarray:
        return np.exp(-(((np.abs(x) - centre_x) / width) ** 2) - ((y - centre_y) / height) ** 2)

    shading = (
        -0.012 * x**2  # the cheeks turn away from the light
        - 80 * patch(7.5, -23, 4.5, 2.6)  # nostrils
        - 28 * patch(0, -21, 15, 4)  # the nose's shadow
        - 12 * patch(0, -11, 2, 5)  # philtrum
        + 8 * patch(4, -11, 2, 5)
        - 16 * patch(29 + 0.35 * y - 0.012 * y**2, -8, 3, 15)  # the folds from nose to mouth
        - 30 * patch(0, 13, 14, 4)  # the hollow under the lower lip
        + 10 * patch(0, 25, 13, 6)  # chin
    )
    grain = np.random.default_rng(0).normal(size=(2, *shading.shape))
    return 165 + shading + 9 * gaussian_filter(grain[0], 0.9) + 30 * gaussian_filter(grain[1], 3)


@numba.njit(cache=True, fastmath=True)
def _coverage(distance: float, softness: float) -> float:
    """Return how much of a pixel lies inside an edge, if its centre is `distance` inside."""
    return min(max(0.5 + distance / softness, 0.0), 1.0)


@numba.njit(cache=True, fastmath=True)
def _inside_mouth(x: float, y: float, jaw: float, rounding: float, tongue: float) -> float:
    """Return the grey level behind the lips: cavity, tongue and two rows of teeth."""
    teeth = (205 - 0.4 * x * x) * (0.8 + 0.2 * _coverage(abs((x + 44) % 4.4 - 2.2) - 1.7, -1.2))
    bite = 1.6 - 0.004 * x * x  # the upper teeth's edge
    tip = bite + jaw * (0.75 - 1.3 * tongue) + 0.025 * x * x
    grey = 28 + (35 + 75 * tongue) * _coverage(y - tip, 3.0)
    grey += (0.75 * teeth - grey) * _coverage(y - bite - jaw - 2.5 * max(tongue - 0.6, 0.0), SOFTNESS)
    grey += (teeth - grey) * _coverage(bite - 0.6 - y, SOFTNESS)
    return max(grey, 28.0) * (1 - 0.65 * rounding)  # pursed lips shade what is behind them


@numba.njit(cache=True, fastmath=True, nogil=True)
def _draw(
    skin: np.ndarray, edges: np.ndarray, inside: np.ndarray, poses: np.ndarray, light: np.ndarray
) -> np.ndarray:
    """Shade every pixel, shape (frames, 56, 80). All arguments but `skin` have a row for each frame."""
    height, width = MOUTH_SHAPE
    pictures = np.empty((len(edges), height, width), np.float32)
    for frame in range(len(edges)):
        jaw, rounding, tuck, tongue = inside[frame]
        origin_x, origin_y, cosine, sine, yaw = poses[frame]
        gain, sideways, downwards = light[frame]
        for row in range(height):
            for column in range(width):
                u = cosine * (column - origin_x) - sine * (row - origin_y)
                y = sine * (column - origin_x) + cosine * (row - origin_y)
                x = min(max(u + yaw * u * u, -REACH), REACH - 1)
                i, right = int(x + REACH), x + REACH - int(x + REACH)
                top = edges[frame, 0, i] * (1 - right) + edges[frame, 0, i + 1] * right
                upper = edges[frame, 1, i] * (1 - right) + edges[frame, 1, i + 1] * right
                lower = edges[frame, 2, i] * (1 - right) + edges[frame, 2, i + 1] * right
                bottom = edges[frame, 3, i] * (1 - right) + edges[frame, 3, i + 1] * right

                # The skin below the mouth goes down with the jaw, and the cheeks stretch.
                skin_y = y - 1.2 * jaw * _coverage(y - 4, 14 + 0.03 * x * x)
                skin_y = min(max(skin_y, -REACH), REACH - 1) + REACH
                j, below = int(skin_y), skin_y - int(skin_y)
                grey = (skin[j, i] * (1 - right) + skin[j, i + 1] * right) * (1 - below)
                grey += (skin[j + 1, i] * (1 - right) + skin[j + 1, i + 1] * right) * below

                if bottom > top and top - SOFTNESS < y < bottom + SOFTNESS:
                    # The upper lip faces away from the light, and the lower one has a highlight.
                    depth = min(max((y - lower) / (bottom - lower + 0.01), 0.0), 1.0)
                    shine = depth * (1 - depth) ** 2 * (bottom - lower) * (4 + 2 * rounding - 2 * tuck)
                    upper_lip = 0.6 + 0.15 * _coverage(upper - y - 3, 6.0)
                    lower_lip = 0.68 + 0.024 * shine
                    lip = upper_lip + (lower_lip - upper_lip) * _coverage(y - (upper + lower) / 2, SOFTNESS)
                    lips = _coverage(y - top, 2 * SOFTNESS) - _coverage(y - bottom, 2 * SOFTNESS)
                    grey *= 1 + (lip - 1) * lips
                    gap = _coverage(y - upper, SOFTNESS) - _coverage(y - lower, SOFTNESS)
                    if gap > 0:
                        grey += (_inside_mouth(x, y, jaw, rounding, tongue) - grey) * gap
                    crease = max(1 - min(abs(y - upper), abs(y - lower)) / SOFTNESS, 0.0)
                    grey *= 1 - 0.35 * crease * min((bottom - top) / 3, 1.0)
                pictures[frame, row, column] = grey * (gain + sideways * x + downwards * y)
    return pictures
