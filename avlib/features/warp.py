"""Procrustes alignment and the piecewise affine warp. See chapter 3."""

import numba
import numpy as np
from scipy.spatial import Delaunay

from avlib.errors import AVLibError

BLOCK = 40  # pictures that are read side by side; a fixed number lets the processor take several at once


def procrustes_align(shapes: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Move, turn and scale each shape to lie as close to the target as it can.

    Parameters
    ----------
    shapes : ndarray, shape (..., points, 2)
    target : ndarray, shape (points, 2)

    Returns
    -------
    ndarray, shape (..., points, 2)
    """
    z, goal = shapes @ [1, 1j], target @ [1, 1j]
    z = z - z.mean(axis=-1, keepdims=True)
    z = z * (z.conj() @ goal / np.sum(np.abs(z) ** 2, axis=-1))[..., None] + goal.mean()
    return np.stack([z.real, z.imag], axis=-1)


def procrustes_mean(shapes: np.ndarray, iterations: int = 3) -> np.ndarray:
    """Return the mean of shapes (n, points, 2) once each is aligned to it, in their average pose."""
    pose = mean = shapes.mean(axis=0, dtype=float)
    for _ in range(iterations):
        mean = procrustes_align(procrustes_align(shapes, mean).mean(axis=0), pose)
    return mean


class PiecewiseAffineWarp:
    """Reads pictures at the points that correspond to the pixels of a reference shape.

    Parameters
    ----------
    reference : ndarray, shape (points, 2)
        The shape that every picture is warped to, as (x, y) in pixels.

    Attributes
    ----------
    reference : ndarray, shape (points, 2)
    triangles : ndarray of int, shape (triangles, 3)
    pixels : ndarray of int, shape (pixels, 2)
        The (x, y) of each pixel inside the reference shape.
    weights : ndarray, shape (pixels, points)
        Each pixel as a blend of its triangle's corners, so that ``weights @ shape`` moves it with them.
    """

    def __init__(self, reference: np.ndarray) -> None:
        mesh = Delaunay(reference)
        (left, top), (right, bottom) = np.floor(mesh.min_bound), np.ceil(mesh.max_bound)
        grid = np.stack(np.meshgrid(np.arange(left, right), np.arange(top, bottom)), axis=-1).reshape(-1, 2)
        triangle = mesh.find_simplex(grid)
        grid, triangle = grid[triangle >= 0], triangle[triangle >= 0]
        affine = mesh.transform[triangle]
        first_two = np.einsum("pij,pj->pi", affine[:, :2], grid - affine[:, 2])
        self.reference = reference
        self.triangles = mesh.simplices
        self.pixels = grid.astype(int)
        self.weights = np.zeros((len(grid), len(reference)), np.float32)
        blend = np.column_stack([first_two, 1 - first_two.sum(axis=1)])
        self._corners, self._blends = self.triangles[triangle].astype(np.uint32), blend.astype(np.float32)
        np.put_along_axis(self.weights, self._corners, blend, axis=1)

    def __call__(self, pictures: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """Return the textures (n, pixels) of pictures (n, height, width) with shapes (n, points, 2)."""
        if len(pictures) != len(shapes) or shapes.shape[1:] != self.reference.shape:
            raise AVLibError(
                f"Each picture needs a shape of {len(self.reference)} points, not {shapes.shape}."
            )
        if not np.isfinite(shapes).all():
            raise AVLibError("A shape has NaN or infinite points.")
        return _read(np.ascontiguousarray(pictures), shapes.astype(np.float32), self._corners, self._blends)

    def picture(self, texture: np.ndarray) -> np.ndarray:
        """Return a texture (pixels,) laid out in the reference shape, with NaN around it: (height, width)."""
        x, y = (self.pixels - self.pixels.min(axis=0)).T
        picture = np.full((y.max() + 1, x.max() + 1), np.nan)
        picture[y, x] = texture
        return picture


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _read(pictures: np.ndarray, shapes: np.ndarray, corners: np.ndarray, blends: np.ndarray) -> np.ndarray:
    """Interpolate the pictures at each blend (pixels, 3) of their shapes' corners (pixels, 3)."""
    count, height, width = pictures.shape
    zero, right, bottom = np.float32(0), np.float32(width - 1), np.float32(height - 1)
    last_column, last_row = np.float32(width - 2), np.float32(height - 2)
    one, below = np.uint64(1), np.uint64(width)  # unsigned, so that no index is checked for being negative
    values = np.empty((len(corners), count + -count % BLOCK), np.float32)
    places, fractions = np.empty(BLOCK, np.uint32), np.empty((2, BLOCK), np.float32)
    for first in range(0, count, BLOCK):
        frames = np.minimum(np.arange(BLOCK), count - 1 - first)
        xs, ys = shapes[first + frames, :, 0].T.copy(), shapes[first + frames, :, 1].T.copy()
        grey = pictures[first : first + BLOCK].ravel().astype(np.float32)  # quicker at once than one by one
        tops = (height * frames).astype(np.int32)
        for p in range(len(corners)):
            i, j, k = corners[p, 0], corners[p, 1], corners[p, 2]
            u, v, w = blends[p, 0], blends[p, 1], blends[p, 2]
            for t in range(BLOCK):
                x = min(right, max(zero, u * xs[i, t] + v * xs[j, t] + w * xs[k, t]))
                y = min(bottom, max(zero, u * ys[i, t] + v * ys[j, t] + w * ys[k, t]))
                column, row = min(np.floor(x), last_column), min(np.floor(y), last_row)
                fractions[0, t], fractions[1, t] = x - column, y - row
                places[t] = (tops[t] + np.int32(row)) * width + np.int32(column)
            for t in range(BLOCK):
                at = np.uint64(places[t])
                a, b, c, d = grey[at], grey[at + one], grey[at + below], grey[at + below + one]
                upper, lower = a + fractions[0, t] * (b - a), c + fractions[0, t] * (d - c)
                values[p, np.uint64(first + t)] = upper + fractions[1, t] * (lower - upper)
    return values[:, :count].T
