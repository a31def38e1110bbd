"""Cutting a turned window out of a picture."""

import numpy as np
import pytest
from PIL import Image

from avlib.data.tracking.face_mesh import Window


@pytest.mark.parametrize("seed", range(12))
def test_a_window_of_any_turn_and_size_reads_a_ramp_at_its_own_pixels(seed):
    rng = np.random.default_rng(seed)
    y, x = np.indices((250, 250), np.uint8)
    picture = Image.fromarray(np.dstack([x, y, np.full_like(x, 200)])).convert("RGBX")
    step = rng.uniform(0.5, 5.5) * np.exp(2j * np.pi * rng.random())
    window = Window(complex(*rng.uniform(110, 140, 2)), step, (16, 30))
    rows, columns = np.indices(window.shape) + 0.5
    places = window.origin + step * (columns + 1j * rows) - (0.5 + 0.5j)
    expected = np.dstack([places.real, places.imag, np.full(window.shape, 200)])
    for resample in (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC):
        np.testing.assert_allclose(window.cut(picture, resample), expected, atol=1.6)
