"""The terms of eq. 2 of Pachoud et al., for every macro-cuboid at every position. See chapter 10.

A position is the probe's video frame on which a template's middle frame lies. A template that hangs over
the probe's end meets the probe's last frame again.
"""

import numpy as np
from scipy.sparse import csr_array

from avlib.features.filterbank import CEPSTRA, mfcc
from avlib.features.level import Levels
from avlib.recognition.delay import STRIDE
from avlib.recognition.dtw import sliding_dtw
from avlib.recognition.templates.correspondence import (
    add_least_cost,
    displacement_of_likest,
    distance_factors,
)
from avlib.recognition.templates.cuboids import MEMBERS, REGIONS, SHIFTS, pool_gradients, project
from avlib.recognition.templates.library import Templates

SIZES = tuple(1.07**step for step in range(-4, 5))
FRAMES_SIZED = 25  # about this many frames decide among those sizes
BATCH = 32  # templates whose distances fit in the processor's cache
LANES = 8  # positions that the processor warps at once; any that are left over would go one by one
QUIETEST = 10.0  # a log power some 40 dB below mean speech


def mouth_size(templates: Templates, gradients: np.ndarray) -> float:
    """Return the size, beside the templates', at which a mouth's `space_time_gradients` fit them best."""
    gradients = gradients[:, :: max(gradients.shape[1] // FRAMES_SIZED, 1)]
    probe = project(pool_gradients(gradients, [(0, 0)] * len(SIZES), SIZES), templates.projection)
    model = templates.descriptors.reshape(len(templates.descriptors), -1)
    probe = probe.reshape(-1, model.shape[1])
    lengths, model_lengths = (np.einsum("nd,nd->n", side, side) for side in (probe, model))
    misfit = lengths + (-2 * probe @ model.T + model_lengths).min(axis=1)
    return SIZES[np.argmin(misfit.reshape(len(SIZES), -1).mean(axis=1))]


def visual_terms(
    templates: Templates,
    gradients: np.ndarray,
    size: float,
    descriptor: bool,
    displacement: bool,
    nearest_share: float | None,
) -> np.ndarray:
    """Return minus the log of the two visual factors, as a mean over each macro-cuboid's cuboids.

    A cuboid's correspondent is the one within a frame and three pixels that makes their product largest.

    Parameters
    ----------
    templates : Templates
    gradients : ndarray, shape (3, frames, 56, 80)
        The probe's `space_time_gradients`.
    size : float
        How large its mouth is beside the templates'.
    descriptor, displacement : bool
        Which factors count. With only one, the correspondent is the cuboid that looks most alike.
    nearest_share : float or None
        Replace the paper's sigmas by how well this share of the templates' frames fits each probe frame.

    Returns
    -------
    ndarray of float32, shape (templates, 6 time-windows, 5 regions, frames)
    """
    probe, frames = project(pool_gradients(gradients, SHIFTS, size), templates.projection), gradients.shape[1]
    costs = np.zeros((len(REGIONS), frames, len(templates.descriptors)), np.float32)
    for quarter, members in zip(costs[1:], MEMBERS[1:], strict=True):
        for cuboid in np.flatnonzero(members):
            pair = probe[:, :, cuboid], templates.descriptors[:, cuboid]
            if descriptor:
                add_least_cost(quarter, *pair, templates.balance * displacement)
            else:
                quarter += templates.balance * displacement_of_likest(*pair)
        costs[0] += quarter  # the whole mouth
    costs /= MEMBERS.sum(axis=1, dtype=np.float32)[:, None, None]
    if nearest_share:
        costs /= _nearest(costs, nearest_share)[..., None]

    offsets = np.arange(costs.shape[-1]) - np.repeat(
        templates.starts + templates.lengths // 2, templates.lengths
    )
    met = np.clip(offsets[:, None] + np.arange(frames), 0, frames - 1)
    cells = met * len(met) + np.arange(len(met))[:, None]
    aligned = np.stack([region.take(cells) for region in costs], axis=1)  # template frame, region, position
    means = _window_means(aligned, templates.starts[:, None, None] + templates.windows)
    if not nearest_share:
        sides = np.square([region[2:] for region in REGIONS]).sum(axis=1)
        sigma_l_squared = np.diff(templates.windows) ** 2 + sides
        means /= 2 * templates.balance * sigma_l_squared[..., None]
    return means


def audio_terms(
    templates: Templates,
    sound: Levels,
    frames: int,
    masking: float | None,
    nearest_share: float | None,
    lifter: float,
) -> np.ndarray:
    """Return minus the log of the audio factor, D / sigma_D.

    Parameters
    ----------
    templates : Templates
    sound : Levels
        The probe's.
    frames : int
        The probe's length in video frames.
    masking : float or None
        Add the probe's noise to the templates before taking their MFCCs, and this share of it to both.
    nearest_share : float or None
        Replace sigma_D, the variance of the distances from a time-window to the probe, by how well this
        share of the templates' frames fits each probe frame.
    lifter : float
        With a `nearest_share`, cepstrum n is scaled by n + 1 to this power.

    Returns
    -------
    ndarray of float32, shape (templates, 6 time-windows, frames)
    """
    model, probe = templates.power, sound.power.take(range(STRIDE * frames), axis=0, mode="clip")
    if masking is not None:
        floor = masking * sound.noise + np.exp(QUIETEST)
        model, probe = model + sound.noise + floor, probe + floor
    model, probe = (mfcc(np.log(power, dtype=np.float32)).astype(np.float32) for power in (model, probe))
    if nearest_share:
        scales = np.arange(1, CEPSTRA + 1, dtype=np.float32) ** np.float32(lifter)
        model, probe = scales * model, scales * probe
    model, probe = model - probe.mean(axis=0), probe - probe.mean(axis=0)  # for float32's sake
    scale = np.ones(len(probe), np.float32)
    if nearest_share:
        scale = _nearest(_distances(probe, model[::STRIDE]), nearest_share)

    margin, count = int(templates.lengths.max()) // 2 + 1, frames + -frames % LANES
    steps = np.clip(np.arange(-margin, count + margin), 0, frames - 1)
    order = (STRIDE * steps + np.arange(STRIDE)[:, None]).ravel()  # the layout that sliding_dtw takes
    terms = []
    for first in range(0, len(templates.words), BATCH):
        starts, lengths, windows = (
            each[first : first + BATCH] for each in (templates.starts, templates.lengths, templates.windows)
        )
        batch = model[STRIDE * starts[0] : STRIDE * (starts[-1] + lengths[-1])]
        cost = _distances(batch, probe[order], scale[order])
        rows = STRIDE * ((starts - starts[0])[:, None, None] + windows)
        first_step = margin + windows[..., :1] - lengths[:, None, None] // 2
        sliding = np.concatenate([rows[..., :1], np.diff(rows), first_step], axis=-1).reshape(-1, 3)
        term = sliding_dtw(cost.reshape(len(batch), STRIDE, -1), sliding, count)
        term = term.reshape(len(rows), -1, count)[..., :frames]
        if not nearest_share:
            d = _distances(batch, probe)
            mean, square = (_window_means(moment.mean(axis=1, keepdims=True), rows) for moment in (d, d**2))
            term /= np.maximum(square - mean**2, 1e-6)
        terms.append(term)
    return np.concatenate(terms)


def _distances(points: np.ndarray, others: np.ndarray, units: np.ndarray | float = 1.0) -> np.ndarray:
    """Return the distances (m, n) from points (m, d) to others (n, d), each in the other's unit (n,)."""
    left, right = distance_factors(points, others)
    right /= units**2
    squared = left @ right
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _nearest(costs: np.ndarray, share: float) -> np.ndarray:
    """Return the mean of this share of the smallest costs along the last axis."""
    count = max(round(share * costs.shape[-1]), 5)
    return np.maximum(np.partition(costs, count, axis=-1)[..., :count].mean(axis=-1), 1e-3)


def _window_means(rows: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """Average `rows` from each window's start to its stop, given as the last axis of `windows`."""
    start, stop = windows.reshape(-1, 2).T
    sizes = stop - start
    members = np.arange(sizes.sum()) + np.repeat(stop - np.cumsum(sizes), sizes)
    weights = np.repeat(1 / sizes, sizes).astype(np.float32)
    averaging = csr_array((weights, members, np.r_[0, np.cumsum(sizes)]), shape=(len(sizes), len(rows)))
    return (averaging @ rows.reshape(len(rows), -1)).reshape(windows.shape[:-1] + rows.shape[1:])
