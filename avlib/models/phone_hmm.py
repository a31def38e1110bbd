"""Three-state left-to-right monophone HMMs (Almajai et al., section 4.2.1). See chapter 6."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from avlib.errors import AVLibError
from avlib.estimator import Estimator, require_consistent
from avlib.models.edit_distance import edit_accuracy
from avlib.models.joint_gmm import fit_mixture
from avlib.models.lexicon import SILENCE
from avlib.models.search import Network, forward_backward, viterbi
from avlib.progress import progress
from avlib.settings import COUNT, POSITIVE, number

STATES = 3  # for each phone
# The flat start's self-loops expect 75 ms of a phone and 750 ms of silence. Without that difference, the
# first round spreads the phones over the silence, and training never recovers.
PHONE_STAY, SILENCE_STAY = 0.6, 0.96


class Alignment(NamedTuple):
    """A path through the HMMs.

    Attributes
    ----------
    phones : ndarray of str, shape (frames,)
    states : ndarray of int, shape (frames,)
        Three times the phone's number, plus 0, 1 or 2.
    """

    phones: np.ndarray
    states: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        """The frames at which a phone begins."""
        return np.flatnonzero((self.states % STATES == 0) & (np.diff(self.states, prepend=-1) != 0))

    @property
    def sequence(self) -> list[str]:
        """The phones in the order spoken."""
        return self.phones[self.starts].tolist()

    def only(self, frames: np.ndarray) -> Alignment:
        """Return the path at the frames that this mask marks, shape (frames,)."""
        return Alignment(self.phones[frames], self.states[frames])


class PhoneHMMs(Estimator):
    """An HMM for each phone and for silence, with diagonal Gaussians.

    Parameters
    ----------
    n_mixtures : int
        Gaussians in each state, at most.
    n_iterations : int
        Rounds of Baum-Welch re-estimation after the flat start.
    insertion_penalty : float
        The log probability that the phone loop takes off for each phone it enters.
    random_state : int
    variance_floor : float
        The least variance, as a share of each feature's over all frames. Without it, a Gaussian can shrink
        onto a few frames.
    frames_per_gaussian : int
        A state gets one Gaussian for every so many of its frames, so that a rare one is not overfitted.

    Attributes
    ----------
    phones_ : list of str
    means_, variances_ : ndarray, shape (states, mixtures, d)
    log_weights_ : ndarray, shape (states, mixtures)
    stay_ : ndarray, shape (states,)
        The probability of each state's self-loop.
    history_ : list of float
        The log likelihood per frame before each round of `fit`. `fit_aligned` does not set it.
    """

    _rules: ClassVar = {
        "n_mixtures": COUNT,
        "n_iterations": number(0, whole=True),
        "insertion_penalty": number(),
        "variance_floor": POSITIVE,
        "frames_per_gaussian": number(2, whole=True),
    }

    def __init__(
        self,
        n_mixtures: int = 1,
        n_iterations: int = 12,
        insertion_penalty: float = 10.0,
        random_state: int | None = 0,
        variance_floor: float = 0.01,
        frames_per_gaussian: int = 40,
    ):
        self.n_mixtures = n_mixtures
        self.n_iterations = n_iterations
        self.insertion_penalty = insertion_penalty
        self.random_state = random_state
        self.variance_floor = variance_floor
        self.frames_per_gaussian = frames_per_gaussian

    def fit(self, observations: Sequence[np.ndarray], transcripts: Sequence[Sequence[str]]) -> Self:
        """Train from a flat start: every state begins as the Gaussian of all frames, and no times are given.

        Parameters
        ----------
        observations : sequence of ndarray, shape (frames, d)
        transcripts : sequence of sequence of str
            Each utterance's phones, silences included.
        """
        self._check_settings()
        frames = _stacked(observations, transcripts)
        self.phones_ = sorted({phone for transcript in transcripts for phone in transcript})
        count, spread = STATES * len(self.phones_), _spread(frames)
        visits = np.bincount(np.concatenate([self._states(transcript) for transcript in transcripts]))
        self.means_ = np.tile(frames.mean(axis=0), (count, 1, 1))
        self.variances_ = np.tile(spread, (count, 1, 1))
        self.log_weights_ = np.zeros((count, 1))
        self.stay_ = np.repeat(
            [SILENCE_STAY if phone == SILENCE else PHONE_STAY for phone in self.phones_], STATES
        )
        history = []
        for _ in progress(range(self.n_iterations), "Baum-Welch"):
            occupancy, sums, squares = np.zeros(count), *np.zeros((2, count, frames.shape[1]))
            total = 0.0
            for features, transcript in zip(observations, transcripts, strict=True):
                chain = self.chain(transcript)
                if len(features) < len(chain.states):
                    raise AVLibError(f"{len(features)} frames are too few for {' '.join(transcript)}.")
                gamma, score = forward_backward(chain, self.log_emissions(features))
                np.add.at(occupancy, chain.states, gamma.sum(axis=0))
                np.add.at(sums, chain.states, gamma.T @ features)
                np.add.at(squares, chain.states, gamma.T @ features**2)
                total += score
            occupancy = np.maximum(occupancy, 1e-10)
            means = sums / occupancy[:, None]
            variances = np.maximum(squares / occupancy[:, None] - means**2, self.variance_floor * spread)
            self.means_, self.variances_ = means[:, None], variances[:, None]
            self.stay_ = _stay(visits, occupancy)
            history.append(total / len(frames))
        if self.n_mixtures > 1:
            self.fit_aligned(observations, list(map(self.align, observations, transcripts, strict=True)))
        self.history_ = history
        return self

    def fit_aligned(self, observations: Sequence[np.ndarray], alignments: Sequence[Alignment]) -> Self:
        """Train on frames whose states are known, as they are for a noisy copy of an aligned clean clip.

        Parameters
        ----------
        observations : sequence of ndarray, shape (frames, d)
        alignments : sequence of Alignment
        """
        self._check_settings()
        frames = _stacked(observations, alignments)
        if any(len(o) != len(a.states) for o, a in zip(observations, alignments, strict=True)):
            raise AVLibError("Each alignment must have as many frames as its observations.")
        names, codes = np.unique(np.concatenate([a.phones for a in alignments]), return_inverse=True)
        states = STATES * codes + np.concatenate([a.states for a in alignments]) % STATES
        self.phones_, self.history_ = names.tolist(), []
        shape, spread = (STATES * len(names), self.n_mixtures), _spread(frames)
        self.means_, self.variances_ = np.zeros((*shape, len(spread))), np.ones((*shape, len(spread)))
        self.log_weights_ = np.full(shape, -np.inf)
        for state in progress(range(shape[0]), "State mixtures"):
            pool = frames[states == state] / np.sqrt(spread)
            count = min(self.n_mixtures, len(pool) // self.frames_per_gaussian)
            if count > 1:
                mixture = fit_mixture(pool, count, "diag", self.random_state)
                weights, means, variances = mixture.weights_, mixture.means_, mixture.covariances_
            else:  # a rare state counts the variance of all frames as one more observation
                weights, means = np.ones(1), pool.mean(axis=0)
                variances = (len(pool) * pool.var(axis=0) + 1) / (len(pool) + 1)
            self.log_weights_[state, : len(weights)] = np.log(weights)
            self.means_[state, : len(weights)] = means * np.sqrt(spread)
            self.variances_[state, : len(weights)] = np.maximum(variances, self.variance_floor) * spread
        self.stay_ = _stay(np.bincount(states[np.diff(states, prepend=-1) != 0]), np.bincount(states))
        return self

    def log_emissions(self, features: np.ndarray) -> np.ndarray:
        """Return each state's log density at each frame of features (frames, d), shape (frames, states)."""
        count, mixtures, d = self.means_.shape
        if np.shape(features)[1:] != (d,) or not np.isfinite(features).all():
            raise AVLibError(f"These HMMs need finite features of shape (frames, {d}): {np.shape(features)}.")
        precisions = 1 / self.variances_
        constants = np.sum(np.log(2 * np.pi * self.variances_) + self.means_**2 * precisions, axis=2)
        coefficients = np.concatenate([self.means_ * precisions, -0.5 * precisions], axis=2)
        scores = np.hstack([features, features**2]) @ coefficients.swapaxes(0, 1).reshape(-1, 2 * d).T
        scores = scores.reshape(len(features), mixtures, count) + (self.log_weights_ - 0.5 * constants).T
        if mixtures == 1:
            return scores[:, 0]
        peak = scores.max(axis=1)
        return peak + np.log(np.exp(scores - peak[:, None]).sum(axis=1))

    def chain(self, transcript: Sequence[str]) -> Network:
        """Return the network that passes through these phones in order."""
        joins = np.arange(len(transcript) - 1)
        return self.network(transcript, [0], [len(transcript) - 1], joins, joins + 1, 0.0)

    def loop(self) -> Network:
        """Return the network in which any phone may follow any other."""
        every = np.arange(len(self.phones_))
        before, after = np.repeat(every, len(every)), np.tile(every, len(every))
        return self.network(
            self.phones_, every, every, before, after, -np.log(len(every)) - self.insertion_penalty
        )

    def network(
        self,
        phones: Sequence[str],
        first: Sequence[int] | np.ndarray,
        last: Sequence[int] | np.ndarray,
        before: np.ndarray,
        after: np.ndarray,
        log_weights: float | np.ndarray,
    ) -> Network:
        """Return a network of joined copies of the phones' HMMs.

        Parameters
        ----------
        phones : sequence of str
            One copy is made for each. The other arguments are positions in this list.
        first, last : sequence of int
            Where a path may start, and end.
        before, after : ndarray of int, shape (joins,)
            A path may leave ``before[j]`` for ``after[j]``.
        log_weights : float or ndarray, shape (joins,)
        """
        states = self._states(phones)
        nodes = np.arange(len(states))
        stay, move = np.log(self.stay_[states]), np.log1p(-self.stay_[states])
        inner, exits = nodes[nodes % STATES < STATES - 1], STATES * before + STATES - 1
        starts, ends = np.full((2, len(states)), -np.inf)
        starts[STATES * np.asarray(first)] = -np.log(len(first))
        ends[STATES * np.asarray(last) + STATES - 1] = 0
        return Network(
            states,
            starts,
            ends,
            sources=np.concatenate([nodes, inner, exits]),
            targets=np.concatenate([nodes, inner + 1, STATES * after]),
            weights=np.concatenate([stay, move[inner], move[exits] + log_weights]),
        )

    def align(self, features: np.ndarray, transcript: Sequence[str]) -> Alignment:
        """Return the phone at each frame of features (frames, d), knowing the phones: forced Viterbi."""
        return self._search(self.chain(transcript), features)

    def decode(self, features: np.ndarray) -> Alignment:
        """Return the phone at each frame of features (frames, d), by Viterbi on the phone loop."""
        return self._search(self.loop(), features)

    def predict(self, observations: Sequence[np.ndarray]) -> list[list[str]]:
        """Return the phones that `decode` finds in each utterance (frames, d)."""
        return [self.decode(features).sequence for features in observations]

    def score(self, observations: Sequence[np.ndarray], transcripts: Sequence[Sequence[str]]) -> float:
        """Return the `edit_accuracy` of `predict`, a fraction."""
        return edit_accuracy(transcripts, self.predict(observations))

    def probabilities(self, features: np.ndarray, sharpness: float = 0.1) -> dict[str, np.ndarray]:
        """Return each phone's probability at each frame of features (frames, d), over the whole phone loop.

        The HMMs treat overlapping frames as independent, and so are far too sure. Their log densities and
        the insertion penalty are multiplied by `sharpness`.
        """
        loop = self.loop()
        joins = loop.targets % STATES < loop.sources % STATES
        weights = loop.weights + joins * (1 - sharpness) * self.insertion_penalty
        loop = loop._replace(weights=weights, ends=np.zeros(len(loop.ends)))  # a clip may stop within a phone
        occupancy, _ = forward_backward(loop, sharpness * self.log_emissions(features))
        return dict(
            zip(self.phones_, occupancy.reshape(len(features), -1, STATES).sum(axis=2).T, strict=True)
        )

    def _rebuild(self) -> None:
        count, mixtures, _ = self.means_.shape
        require_consistent(
            count == STATES * len(self.phones_),
            self.variances_.shape == self.means_.shape,
            self.log_weights_.shape == (count, mixtures),
            self.stay_.shape == (count,),
        )

    def _search(self, network: Network, features: np.ndarray) -> Alignment:
        states = network.states[viterbi(network, self.log_emissions(features))[0]]
        return Alignment(np.array(self.phones_)[states // STATES], states)

    def _states(self, phones: Sequence[str]) -> np.ndarray:
        if not len(phones):
            raise AVLibError("A transcript needs at least one phone.")
        if unknown := sorted(set(phones) - set(self.phones_)):
            raise AVLibError(
                f"No training transcript had the phones {', '.join(unknown)}: add clips with them."
            )
        numbers = np.array([self.phones_.index(phone) for phone in phones])
        return (STATES * numbers[:, None] + np.arange(STATES)).ravel()


def _stacked(observations: Sequence[np.ndarray], labels: Sequence[object]) -> np.ndarray:
    if not len(observations) or len(observations) != len(labels):
        raise AVLibError(
            f"Training needs labelled utterances: got {len(observations)} and {len(labels)} labels."
        )
    return np.concatenate(observations)


def _spread(frames: np.ndarray) -> np.ndarray:
    return np.maximum(frames.var(axis=0), 1e-6)


def _stay(visits: np.ndarray, occupancy: np.ndarray) -> np.ndarray:
    """Estimate self-loops, never 0 or 1: each visit leaves its state once, and stays the other frames."""
    return np.clip(1 - visits / occupancy, 0.05, 0.99)
