"""The search for each cuboid's correspondent in the probe (Pachoud et al., section 3.2). See chapter 10."""

import numba
import numpy as np

from avlib.recognition.templates.cuboids import SHIFTS

SQUARED_SHIFTS = np.square(SHIFTS).sum(axis=1)
STRIP = 256  # template frames whose costs fit in the processor's cache


def add_least_cost(total: np.ndarray, probe: np.ndarray, model: np.ndarray, balance: float) -> None:
    """Add to `total` the least sum of squared difference and `balance` times squared displacement.

    Parameters
    ----------
    total : ndarray of float32, shape (frames, n)
    probe : ndarray of float32, shape (shifts, frames, d)
        One cuboid's descriptors at each of the `SHIFTS`.
    model : ndarray of float32, shape (n, d)
    balance : float
    """
    left, right = distance_factors(probe.swapaxes(0, 1), model)
    left[..., -2] += balance * SQUARED_SHIFTS
    left = left.reshape(-1, len(right))
    for first in range(0, len(model), STRIP):
        costs = left @ right[:, first : first + STRIP]
        _add_least(total, first, costs.reshape(len(total), len(SHIFTS), -1), np.float32(balance))


def displacement_of_likest(probe: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Return the squared displacement to the most similar cuboid, shape (frames, n): see `add_least_cost`."""
    differences = np.matmul(*distance_factors(probe, model))
    nearby = np.clip(np.arange(probe.shape[1]) + np.array([[0], [-1], [1]]), 0, probe.shape[1] - 1)
    lag = differences.min(axis=0)[nearby].argmin(axis=0)
    shift = np.take_along_axis(differences.argmin(axis=0)[nearby], lag[None], axis=0)[0]
    return SQUARED_SHIFTS[shift] + (lag > 0)


def distance_factors(points: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Extend (..., d) and (n, d) to (..., d + 2) and (d + 2, n), whose product is the squared distances."""
    lengths = np.einsum("...d,...d", points, points)[..., None]
    right = np.ones((others.shape[1] + 2, len(others)), others.dtype)
    right[:-2] = others.T
    right[-1] = np.einsum("dn,dn->n", right[:-2], right[:-2])
    return np.concatenate([-2 * points, lengths, np.ones_like(lengths)], axis=-1), right


@numba.njit(cache=True, fastmath=True)
def _add_least(total: np.ndarray, first: int, costs: np.ndarray, lag: np.float32) -> None:
    """Add the least of costs (frames, 9, n) over shifts and nearby frames, from column `first` on."""
    frames, _, count = costs.shape
    least = np.empty((frames, count), np.float32)
    for t in range(frames):
        a, b, c = costs[t, :3], costs[t, 3:6], costs[t, 6:]
        for j in range(count):
            least[t, j] = min(a[0, j], a[1, j], a[2, j], b[0, j], b[1, j], b[2, j], c[0, j], c[1, j], c[2, j])
    for t in range(frames):
        before, after, sums = least[max(t - 1, 0)], least[min(t + 1, frames - 1)], total[t, first:]
        for j in range(count):
            sums[j] += min(least[t, j], min(before[j], after[j]) + lag)
