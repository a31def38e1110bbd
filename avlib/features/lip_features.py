"""What the recogniser sees: the mouth's texture, its edges and its outline. See chapter 13."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from sklearn.decomposition import PCA

from avlib.data.clip import Clip
from avlib.estimator import Estimator
from avlib.features.appearance import WARP_PART, AppearanceModel, with_skin
from avlib.features.gaps import face_gaps
from avlib.features.modes import fit_modes, standardised, training_frames, without_pose
from avlib.features.spectra import frame_count, upsample
from avlib.settings import COUNT, POSITIVE

CELL = 6  # pixels between the middles of two cells
BLOCK = 500  # video frames handled at once, which bounds the memory


class LipFeatures(Estimator):
    """Principal components of three views of the mouth, each with unit variance.

    Parameters
    ----------
    n_modes : (int, int, int)
        Of the shape-free texture, the edges and the landmarks, at most. They can be many, because the
        recogniser's discriminant analysis picks among them.
    drift : float
        What changes more slowly than a Gaussian of so many video frames is pose and light, not speech.

    Attributes
    ----------
    warp_ : PiecewiseAffineWarp
    bases_ : list of ndarray, shape (values, modes)
        One for each view.
    """

    _rules: ClassVar = {"n_modes": COUNT.several(3), "drift": POSITIVE}
    _parts: ClassVar = {"warp_": WARP_PART}

    def __init__(self, n_modes: Sequence[int] = (40, 100, 12), drift: float = 20.0):
        self.n_modes = n_modes
        self.drift = drift

    def fit(self, clips: Sequence[Clip]) -> Self:
        """Learn the components from the clips' frames, leaving out stretches without a face."""
        self._check_settings()
        appearance = AppearanceModel().fit(clips)
        shown = [clip for clip in clips if not face_gaps(clip).all()]
        edges, outlines = [], []
        for clip, frames in zip(shown, training_frames([~face_gaps(clip) for clip in shown]), strict=True):
            edges.append(without_pose(edge_histograms(clip.mouths[frames])))
            outlines.append(without_pose(clip.landmarks[frames].reshape(-1, 80).astype(float)))
        pcas = appearance.texture_pca_, fit_modes(edges), fit_modes(outlines)
        self.warp_, self.bases_ = appearance.warp_, list(map(_whitening, pcas, self.n_modes, strict=True))
        return self

    def transform(self, clip: Clip) -> np.ndarray:
        """Return the components, less their slow drift, shape (frames at 100 Hz, about 152)."""
        blocks = []
        for first in range(0, len(clip.mouths), BLOCK):
            mouths, points = clip.mouths[first : first + BLOCK], clip.landmarks[first : first + BLOCK]
            textures = standardised(self.warp_(mouths, with_skin(points)))
            views = textures, edge_histograms(mouths), points.reshape(-1, 80)
            blocks.append(np.hstack([view @ basis for view, basis in zip(views, self.bases_, strict=True)]))
        modes = without_pose(
            np.concatenate(blocks), average=lambda x: gaussian_filter1d(x, self.drift, axis=0)
        )
        return upsample(modes, frame_count(len(clip.audio), clip.sample_rate)).astype(np.float32)


def edge_histograms(mouths: np.ndarray) -> np.ndarray:
    """Measure the edges that face 8 ways in each of 117 cells: mouths (frames, 56, 80) give (frames, 936).

    The cells overlap, so that a pixel's jitter of the crop changes little. They reach the nose and the chin.
    """
    grey = np.log(mouths + np.float32(10))  # which brings out the dark inside of the mouth
    grey /= grey.std(axis=(1, 2), keepdims=True) + 1e-3
    down, across = grey[:, 2:, 1:-1] - grey[:, :-2, 1:-1], grey[:, 1:-1, 2:] - grey[:, 1:-1, :-2]
    rows, columns = map(_cell_weights, down.shape[1:])
    cells = []
    for slope in (down, across, down + across, down - across):
        size, signed = rows.T @ np.abs(slope) @ columns, rows.T @ slope @ columns
        cells += [size + signed, size - signed]
    return np.sqrt(np.maximum(np.stack(cells, axis=1), 0)).reshape(len(mouths), -1)


def _cell_weights(pixels: int) -> np.ndarray:
    """Return a triangular window for each cell along one side, shape (pixels, cells)."""
    gaps = np.arange(pixels)[:, None] + 0.5 - CELL * (np.arange(pixels // CELL) + 0.5)
    return np.maximum(1 - np.abs(gaps) / CELL, 0).astype(np.float32)


def _whitening(pca: PCA, modes: int) -> np.ndarray:
    variances = pca.explained_variance_[:modes]
    spreads = np.sqrt(np.maximum(variances, 1e-6 * variances[0]))
    return (pca.components_[:modes].T / spreads).astype(np.float32)
