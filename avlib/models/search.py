"""Networks of HMM states, and the two searches through them. See chapter 6."""

from typing import NamedTuple

import numba
import numpy as np
from scipy.special import logsumexp, softmax

from avlib.errors import AVLibError


class Network(NamedTuple):
    """Nodes that each emit like one HMM state, joined by arcs. All weights are log probabilities.

    Attributes
    ----------
    states : ndarray of int, shape (nodes,)
        The column of the emissions that each node reads.
    starts, ends : ndarray, shape (nodes,)
        The weight of starting in each node, and of ending there.
    sources, targets : ndarray of int, shape (arcs,)
    weights : ndarray, shape (arcs,)
    """

    states: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    def transitions(self) -> np.ndarray:
        """Return the arcs as a matrix of probabilities, shape (nodes, nodes)."""
        matrix = np.zeros((len(self.states),) * 2)
        np.add.at(matrix, (self.sources, self.targets), np.exp(self.weights))
        return matrix


def viterbi(network: Network, log_emissions: np.ndarray) -> tuple[np.ndarray, float]:
    """Find the likeliest path. It visits only the arcs that exist, where hmmlearn tries every pair.

    Parameters
    ----------
    network : Network
    log_emissions : ndarray, shape (frames, states)

    Returns
    -------
    nodes : ndarray of int, shape (frames,)
    log_probability : float
    """
    _require_path(len(log_emissions) > 0, log_emissions)
    nodes, score = _viterbi(log_emissions, *network)
    _require_path(np.isfinite(score), log_emissions)
    return nodes, score


def forward_backward(network: Network, log_emissions: np.ndarray) -> tuple[np.ndarray, float]:
    """Sum over all paths, in logarithms and along the arcs that exist.

    A chain is mostly missing arcs. There, hmmlearn's scaled sums underflow, and its logarithmic ones spend
    their time on the zeros.

    Parameters
    ----------
    network : Network
    log_emissions : ndarray, shape (frames, states)

    Returns
    -------
    occupancy : ndarray, shape (frames, nodes)
        The probability of being in each node at each frame.
    log_probability : float
    """
    _require_path(len(log_emissions) > 0, log_emissions)
    states, starts, ends, sources, targets, weights = network
    emissions = np.ascontiguousarray(log_emissions[:, states], float)
    forward = emissions + _log_arrivals(emissions, starts, sources, targets, weights)
    backward = _log_arrivals(emissions[::-1].copy(), ends, targets, sources, weights)[::-1]
    score = float(logsumexp(forward[-1] + ends))
    _require_path(np.isfinite(score), log_emissions)
    return softmax(forward + backward, axis=1), score


def _require_path(exists: bool, log_emissions: np.ndarray) -> None:
    if not exists:
        raise AVLibError(
            f"No path fits into {len(log_emissions)} frames: the clip is too short for its phones."
        )


@numba.njit(cache=True)
def _log_arrivals(
    emissions: np.ndarray, starts: np.ndarray, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the log probability of the earlier frames and of then entering each node: (frames, nodes)."""
    arrivals, total = np.full(emissions.shape, -np.inf), np.empty(len(starts))
    arrivals[0] = starts
    for t in range(1, len(emissions)):
        leaving, best = arrivals[t - 1] + emissions[t - 1], arrivals[t]
        for arc in range(len(sources)):
            best[targets[arc]] = max(best[targets[arc]], leaving[sources[arc]] + weights[arc])
        total[:] = 0
        for arc in range(len(sources)):
            shortfall = best[targets[arc]] - (leaving[sources[arc]] + weights[arc])
            if shortfall == 0:
                total[targets[arc]] += 1
            elif shortfall < 37:  # any more is lost in rounding
                total[targets[arc]] += np.exp(-shortfall)
        for node in range(len(total)):
            if total[node] > 1:
                best[node] += np.log(total[node])
    return arrivals


@numba.njit(cache=True)
def _viterbi(
    log_emissions: np.ndarray,
    states: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, float]:
    frames, nodes = len(log_emissions), len(states)
    came_from = np.zeros((frames, nodes), np.int32)
    best, arriving = np.empty(nodes), starts.copy()
    for t in range(frames):
        if t:
            for arc in range(len(sources)):
                score = best[sources[arc]] + weights[arc]
                if score > arriving[targets[arc]]:
                    arriving[targets[arc]], came_from[t, targets[arc]] = score, sources[arc]
        for node in range(nodes):
            best[node], arriving[node] = arriving[node] + log_emissions[t, states[node]], -np.inf
    path, final = np.zeros(frames, np.int64), -np.inf
    for node in range(nodes):
        if best[node] + ends[node] > final:
            path[-1], final = node, best[node] + ends[node]
    for t in range(frames - 1, 0, -1):
        path[t - 1] = came_from[t, path[t]]
    return path, final
