"""Macro-cuboids, their cuboids and the cuboids' descriptors (Pachoud et al., section 3.1). See chapter 9."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from avlib.data.units import MOUTH_SHAPE
from avlib.errors import AVLibError
from avlib.features.modes import standardised
from avlib.models.lda import Scatter, class_scatter


class Box(NamedTuple):
    """A rectangle in a mouth crop.

    Attributes
    ----------
    top, left, height, width : int
        In pixels.
    """

    top: int
    left: int
    height: int
    width: int

    def split(self, parts: int) -> list[Box]:
        """Return the box divided into `parts` by `parts` equal ones, row by row."""
        height, width = self.height // parts, self.width // parts
        corners = itertools.product(range(parts), repeat=2)
        return [Box(self.top + i * height, self.left + j * width, height, width) for i, j in corners]

    def holds(self, other: Box) -> bool:
        """Tell whether another box lies wholly inside this one."""
        return (
            0 <= other.top - self.top <= self.height - other.height
            and 0 <= other.left - self.left <= self.width - other.width
        )


class MacroCuboid(NamedTuple):
    """A region of the mouth over some of a template's frames.

    Attributes
    ----------
    start, stop : int
    region : Box
    """

    start: int
    stop: int
    region: Box

    @property
    def diagonal(self) -> float:
        """The paper's sigma_l, with a frame as long as a pixel."""
        return float(np.linalg.norm([self.stop - self.start, self.region.height, self.region.width]))


MOUTH = Box(4, 8, 48, 64)  # the margin leaves room for displacements
REGIONS = (MOUTH, *MOUTH.split(2))  # the macro-cuboids' two scales in space
TIME_SCALES = (1, 2, 3)  # a template whole, in halves and in thirds
CUBOIDS = (*MOUTH.split(2), *MOUTH.split(4))  # each is one frame long
MEMBERS = np.array([[region.holds(cuboid) for cuboid in CUBOIDS] for region in REGIONS])
SHIFTS = tuple(itertools.product((0, -3, 3), (0, -3, 3)))  # down and right, in pixels
DISPLACEMENTS = tuple((lag, *shift) for lag in (0, -1, 1) for shift in SHIFTS)  # frames later, and a shift

# The corners of an icosahedron: twelve directions spread evenly over (time, down, right).
_GOLDEN = (1 + 5**0.5) / 2
DIRECTIONS = np.array(
    [np.roll([0, a, b * _GOLDEN], turn) for a in (1, -1) for b in (1, -1) for turn in range(3)]
) / np.hypot(1, _GOLDEN)
NEIGHBOUR_COSINE = 5**-0.5  # between neighbouring directions
BLUR = 0.7  # pixels
FAINT = 0.3  # added to a histogram's sum, so that the noise on flat skin is not scaled up


def time_windows(frames: int) -> list[tuple[int, int]]:
    """Return (start, stop) of each time-window of a template. None is empty, however short the template."""
    edges = [(k * frames // parts, (k + 1) * frames // parts) for parts in TIME_SCALES for k in range(parts)]
    return [(start, max(stop, start + 1)) for start, stop in edges]


def macro_cuboids(frames: int) -> list[MacroCuboid]:
    """Return the 30 macro-cuboids of a template of this many frames: each time-window with each region."""
    return [MacroCuboid(*window, region) for window in time_windows(frames) for region in REGIONS]


def space_time_gradients(mouths: np.ndarray) -> np.ndarray:
    """Return the slopes along time, down and right, shape (3, frames, 56, 80), of standardised grey crops."""
    if np.shape(mouths)[1:] != MOUTH_SHAPE or not len(mouths):
        raise AVLibError(f"Expected mouth crops of shape (frames, 56, 80), not {np.shape(mouths)}.")
    grey = standardised(np.asarray(mouths, dtype=np.float32))
    grey = np.pad(gaussian_filter(grey, (0, BLUR, BLUR)), ((1, 1), (0, 0), (0, 0)), mode="edge")
    return np.stack([(grey[2:] - grey[:-2]) / 2, *np.gradient(grey[1:-1], axis=(1, 2))])


def cuboid_descriptors(
    mouths: np.ndarray, shifts: Sequence[tuple[int, int]] = ((0, 0),), size: ArrayLike = 1.0
) -> np.ndarray:
    """Return every cuboid's descriptor: a histogram of gradient directions in each of its 2 by 2 cells.

    Parameters
    ----------
    mouths : ndarray, shape (frames, 56, 80)
    shifts : sequence of (int, int)
        Displacements of the cuboids, down and right in pixels.
    size : float, or one for each shift
        How much the grid of cuboids is enlarged about the crop's centre, to fit a larger mouth.

    Returns
    -------
    ndarray of float32, shape (shifts, frames, 20, 48)
        The last axis is (cell's row, cell's column, direction). Each descriptor is at most 1 long.
    """
    return pool_gradients(space_time_gradients(mouths), shifts, size)


def pool_gradients(gradients: np.ndarray, shifts: Sequence[tuple[int, int]], size: ArrayLike) -> np.ndarray:
    """Do the work of `cuboid_descriptors`, on some or all of the frames of `space_time_gradients`."""
    cells = np.array([cell for cuboid in CUBOIDS for cell in cuboid.split(2)])
    (rows, row_of), (columns, column_of) = (
        _tents(cells[:, axis::2], np.array(shifts)[:, axis], size, MOUTH_SHAPE[axis]) for axis in (0, 1)
    )
    across = np.array(shifts)[:, 1] + 1j * np.asarray(size)  # shifts up and down share their columns
    _, distinct, column_set = np.unique(across, return_index=True, return_inverse=True)
    columns = columns[distinct]
    voting = np.column_stack([DIRECTIONS, np.full(len(DIRECTIONS), -NEIGHBOUR_COSINE)]).astype(np.float32)
    slopes = np.concatenate([gradients, np.sqrt(np.square(gradients).sum(axis=0, keepdims=True))])
    pooled = np.empty(
        (slopes.shape[1], len(shifts), columns.shape[1] * len(voting), rows.shape[1]), np.float32
    )
    for frame, sums in enumerate(pooled):
        votes = voting @ slopes[:, frame].reshape(4, -1)
        votes = np.maximum(votes, 0, out=votes).reshape(-1, MOUTH_SHAPE[1])
        strips = (columns.reshape(-1, MOUTH_SHAPE[1]) @ votes.T).reshape(len(columns), -1, MOUTH_SHAPE[0])
        np.matmul(strips[column_set], rows.swapaxes(1, 2), out=sums)
    pooled = pooled.reshape(*pooled.shape[:2], -1, len(voting), rows.shape[1])
    histograms = pooled.transpose(1, 0, 2, 4, 3)[:, :, column_of, row_of]  # shift, frame, cell, direction
    histograms = histograms.reshape(*histograms.shape[:2], len(CUBOIDS), -1)
    return np.sqrt(histograms / (histograms.sum(axis=-1, keepdims=True) + FAINT))


def learn_projection(
    takes: Mapping[str, Sequence[np.ndarray]], dimensions: int, phases: int = 5, shrinkage: float = 0.1
) -> np.ndarray:
    """Find, for each cuboid, the directions in which words differ more than takes of one word do (LDA).

    Parameters
    ----------
    takes : mapping of str to sequence of ndarray, shape (frames, 20, 48)
        The descriptors of each word's takes.
    dimensions : int
    phases : int
        Each word counts as this many classes, one for each moment of it.
    shrinkage : float
        The ridge, as a share of the mean variance within classes.

    Returns
    -------
    ndarray of float32, shape (20, 48, dimensions)
    """
    classes = [
        [take[int((phase + 0.5) / phases * len(take))] for take in word]
        for word in takes.values()
        for phase in range(phases)
    ]
    samples, labels = np.concatenate(classes), np.repeat(range(len(classes)), list(map(len, classes)))
    scatters = [class_scatter([(cuboid, labels)], len(classes)) for cuboid in samples.swapaxes(0, 1)]
    ridge = shrinkage * np.mean([np.diag(scatter.within) for scatter in scatters]) + 1e-6
    # The total in place of the part between classes also prefers, of equal directions, the less faint ones.
    totals = [Scatter(between + within, within) for between, within in scatters]
    return np.array([scatter.discriminants(dimensions, ridge) for scatter in totals], dtype=np.float32)


def project(descriptors: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """Return descriptors (..., frames, 20, 48) under a `learn_projection`, shape (..., frames, 20, d)."""
    return (descriptors.swapaxes(-2, -3) @ projection).swapaxes(-2, -3)


def _tents(
    spans: np.ndarray, shifts: np.ndarray, size: ArrayLike, pixels: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return triangular windows (shifts, n, pixels) for n distinct (start, length), and each span's index."""
    distinct, index = np.unique(spans, axis=0, return_inverse=True)
    (start, length), zoom = distinct.T[..., None], np.reshape(size, (-1, 1, 1))
    middle = pixels / 2 + zoom * (start + length / 2 - pixels / 2) + shifts[:, None, None]
    tents = np.maximum(1 - np.abs(np.arange(pixels) + 0.5 - middle) / (zoom * length), 1e-9)
    return (tents / tents.sum(axis=-1, keepdims=True)).astype(np.float32), index.ravel()
