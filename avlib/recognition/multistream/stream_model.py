"""One stream's model: a discriminant projection of its context, and a Gaussian per state. See chapter 13."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from avlib.estimator import Estimator
from avlib.models.grammar import phone_of
from avlib.models.lda import class_scatter
from avlib.models.lexicon import SILENCE
from avlib.models.phone_hmm import STATES, Alignment, PhoneHMMs

PAUSE_STEP = 4  # the projection learns from one in so many frames of silence, which would swamp the rest


class StreamModel(Estimator):
    """Scores every HMM state at every frame, from the features around that frame.

    Parameters
    ----------
    context : sequence of int
        The frames that are stacked, relative to the one being scored.
    n_components : int
        Linear discriminant analysis keeps this many directions, at most.
    ridge : float
        Added to the covariance within states, as a share of each feature's variance.
    priors : (float, float)
        As for `MultiStreamRecognizer`.

    Attributes
    ----------
    projection_ : ndarray, shape (len(context) * d, n_components)
    hmms_ : PhoneHMMs
        On the projected features.
    """

    _parts: ClassVar = {"hmms_": PhoneHMMs._part()}

    def __init__(
        self,
        context: Sequence[int] = (0,),
        n_components: int = 40,
        ridge: float = 0.01,
        priors: Sequence[float] = (5, 300),
    ):
        self.context = context
        self.n_components = n_components
        self.ridge = ridge
        self.priors = priors

    def fit(
        self,
        features: Sequence[np.ndarray],
        alignments: Sequence[Alignment],
        usable: Sequence[np.ndarray] | None = None,
    ) -> Self:
        """Learn from each utterance's features (frames, d) and its `Alignment`.

        `usable` marks each one's frames to learn from, shape (frames,). They must include every state.
        """
        usable = [np.ones(len(x), bool) for x in features] if usable is None else usable
        self.projection_ = self._discriminants(features, alignments, usable)
        projected = [self.transform(x)[rows] for x, rows in zip(features, usable, strict=True)]
        alignments = [a.only(rows) for a, rows in zip(alignments, usable, strict=True)]
        self.hmms_ = hmms = PhoneHMMs().fit_aligned(projected, alignments)
        counts = np.bincount(np.concatenate([alignment.states for alignment in alignments]))[:, None]
        kinds = np.array([f"{phone_of(unit)} {state}" for unit in hmms.phones_ for state in range(STATES)])
        kin = (kinds[:, None] == kinds) * counts.T
        means, variances = hmms.means_[:, 0], hmms.variances_[:, 0]
        shared = kin @ means / kin.sum(axis=1, keepdims=True)
        typical = np.average(variances, axis=0, weights=counts[:, 0] * ~np.char.startswith(kinds, SILENCE))
        mean_prior, variance_prior = self.priors
        means += mean_prior / (counts + mean_prior) * (shared - means)
        variances += variance_prior / (counts + variance_prior) * (typical - variances)
        return self

    def transform(self, features: np.ndarray) -> np.ndarray:
        """Return features (frames, d) stacked and projected, shape (frames, n_components)."""
        return self._stacked(features) @ self.projection_

    def log_emissions(self, features: np.ndarray) -> np.ndarray:
        """Return each state's log density at each frame of features (frames, d), shape (frames, states)."""
        return self.hmms_.log_emissions(self.transform(features))

    def _stacked(self, features: np.ndarray) -> np.ndarray:
        frames = np.clip(np.arange(len(features))[:, None] + self.context, 0, len(features) - 1)
        return features[frames].reshape(len(features), -1)

    def _discriminants(
        self, features: Sequence[np.ndarray], alignments: Sequence[Alignment], usable: Sequence[np.ndarray]
    ) -> np.ndarray:
        """Find the directions that best tell the states apart."""

        def batch(
            utterance: np.ndarray, alignment: Alignment, rows: np.ndarray
        ) -> tuple[np.ndarray, np.ndarray]:
            kept = rows & ((alignment.phones != SILENCE) | (np.arange(len(utterance)) % PAUSE_STEP == 0))
            return self._stacked(utterance)[kept], alignment.states[kept]

        states = 1 + max(alignment.states.max() for alignment in alignments)
        scatter = class_scatter(map(batch, features, alignments, usable, strict=True), states)
        ridge = self.ridge * np.diag(scatter.between + scatter.within) + 1e-10
        return scatter.discriminants(self.n_components, ridge).astype(np.float32)
