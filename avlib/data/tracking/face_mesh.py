"""Find faces in a picture with Google's face detector and face mesh.

Points are complex numbers, x + iy, so that turning and scaling is one multiplication.
"""

import functools
import math
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from avlib.data.tracking.face_models import DETECTOR, MESH
from avlib.errors import AVLibError

DETECTOR_SIZE = 128
MESH_SIZE = 192
FACE_MARGIN = 1.5  # the mesh expects a square this many times the face's size
EYE_CORNERS = (33, 263)
LOOK_BOX = (42, 42, 150, 150)  # from the brow to the lips, in the mesh's window
LOOK_CELL = 9  # pixels of that window that are averaged, each way
_STDERR_LOCK = threading.Lock()


class Window(NamedTuple):
    """A turned rectangle in a picture, and the grid of pixels that it is resampled to."""

    centre: complex
    step: complex  # the move in the picture for one pixel to the right in the window
    shape: tuple[int, int]

    @property
    def origin(self) -> complex:
        """Where the window's top left corner lies in the picture."""
        return self.centre - self.step * complex(self.shape[1], self.shape[0]) / 2

    @property
    def face_size(self) -> float:
        """The size in the picture's pixels of the face that the window was fitted to."""
        return abs(self.step) * MESH_SIZE / FACE_MARGIN

    def cut(self, picture: Image.Image, resample: Image.Resampling) -> Image.Image:
        """Resample the window in RGB, averaging first where the picture is much finer than the window."""
        origin, step = self.origin, self.step
        if (factor := int(abs(step))) > 1:
            height, width = self.shape
            across = math.ceil((abs(step.real) * width + abs(step.imag) * height) / 2) + 2 * factor
            down = math.ceil((abs(step.imag) * width + abs(step.real) * height) / 2) + 2 * factor
            left, top = round(self.centre.real) - across, round(self.centre.imag) - down
            box = left, top, left + 2 * across, top + 2 * down
            inside = min(left, top, picture.width - box[2], picture.height - box[3]) >= 0
            picture = picture.reduce(factor, box) if inside else picture.crop(box).reduce(factor)
            origin, step = (origin - complex(left, top)) / factor, step / factor
        matrix = (step.real, -step.imag, origin.real, step.imag, step.real, origin.imag)
        return picture.transform(self.shape[::-1], Image.Transform.AFFINE, matrix, resample).convert("RGB")


class Sighting(NamedTuple):
    """A face in one picture."""

    points: np.ndarray  # the mesh: complex, shape (468,), in the picture's pixels
    window: Window  # where to look in the next picture
    picture: Image.Image  # the face, cut out and upright
    look: np.ndarray  # a thumbnail as a unit vector; the product of two is their likeness, up to 1


class FaceFinder:
    """The two networks.

    Parameters
    ----------
    models : Path
        The folder with the two model files.
    """

    def __init__(self, models: Path) -> None:
        self._detector = _Network(models / DETECTOR)
        self._mesh = _Network(models / MESH)

    def detect(self, picture: Image.Image, zoom: int) -> list[Window]:
        """Return the faces, largest first, in half-overlapping squares of 1 / `zoom` of the longer side."""
        side = max(picture.size) / zoom
        across, down = (
            np.linspace(side / 2, length - side / 2, math.ceil(2 * length / side) - 1)
            if length > side
            else [length / 2]
            for length in picture.size
        )
        step, faces = side / DETECTOR_SIZE, []
        for x, y in product(across, down):
            square = Window(complex(x, y), step, (DETECTOR_SIZE, DETECTOR_SIZE))
            pixels = np.asarray(square.cut(picture, Image.Resampling.BILINEAR))
            boxes, logits = self._detector(pixels / 127.5 - 1)
            for hit in np.flatnonzero(logits >= 0):
                offset, _, right_eye, left_eye = (complex(*xy) for xy in boxes[0, hit, :8].reshape(4, 2))
                centre = square.origin + step * (_anchors()[hit] + offset)
                face = _face_window(centre, step * boxes[0, hit, 2], left_eye - right_eye)
                faces.append((logits.flat[hit], face))
        distinct: list[Window] = []
        for _, face in sorted(faces, key=lambda scored: -scored[0]):
            if not any(same_place(face, surer) for surer in distinct):
                distinct.append(face)
        return sorted(distinct, key=lambda face: -abs(face.step))

    def fit(self, picture: Image.Image, window: Window) -> Sighting | None:
        """Return the face in a window, or None if there is none."""
        cut = window.cut(picture, Image.Resampling.BILINEAR)
        xyz, logit = self._mesh(np.asarray(cut) / np.float32(255))
        if logit.item() < 0:
            return None
        x, y, _ = xyz.reshape(-1, 3).T.astype(float)
        points = window.origin + window.step * (x + 1j * y)
        centre = window.origin + window.step * complex(x.min() + x.max(), y.min() + y.max()) / 2
        size = abs(window.step) * max(np.ptp(x), np.ptp(y))
        look = np.asarray(cut.reduce(LOOK_CELL, LOOK_BOX), float).reshape(-1, 3)
        look = (look - look.mean(axis=0)).ravel()
        following = _face_window(centre, size, eye_line(points))
        return Sighting(points, following, cut, look / max(float(np.linalg.norm(look)), 1))


def eye_line(points: np.ndarray) -> complex:
    """Return the vector between the eyes' outer corners, which gives the face's size and tilt."""
    return complex(points[EYE_CORNERS[1]] - points[EYE_CORNERS[0]])


def _face_window(centre: complex, size: float, across: complex) -> Window:
    return Window(centre, FACE_MARGIN * size / MESH_SIZE * across / abs(across), (MESH_SIZE, MESH_SIZE))


def same_place(one: Window, other: Window) -> bool:
    """Tell whether two windows hold the same face."""
    return abs(one.centre - other.centre) < max(one.face_size, other.face_size) / 2


@functools.cache
def _anchors() -> np.ndarray:
    """Return the point that each of the detector's 896 boxes is measured from."""
    grids = []
    for stride, boxes_per_cell in ((8, 2), (16, 6)):
        centres = np.arange(stride / 2, DETECTOR_SIZE, stride)
        grids.append(np.repeat(centres + 1j * centres[:, None], boxes_per_cell))
    return np.concatenate(grids)


@contextmanager
def _without_stderr() -> Iterator[None]:
    with _STDERR_LOCK, ExitStack() as undo:
        with suppress(OSError):  # a program without a console has none
            undo.callback(os.close, kept := os.dup(2))
            undo.callback(os.dup2, kept, 2)
            os.dup2(undo.enter_context(Path(os.devnull).open("wb")).fileno(), 2)
        yield


class _Network:
    def __init__(self, path: Path) -> None:
        try:
            from ai_edge_litert.interpreter import Interpreter  # slow, and cached clips never need it
        except ImportError as error:
            raise AVLibError(
                f"Tracking lips in real video needs the package ai-edge-litert, which is missing or does not "
                f"run on this system ({error}). It has no build for Python 3.15 yet: install avlib on "
                "Python 3.14. The practice talker and sound files work without it."
            ) from error
        self._interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
        with _without_stderr():  # LiteRT announces its back end there, and has no setting against it
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        self._interpreter.set_tensor(self._input, image[None].astype(np.float32, copy=False))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]
