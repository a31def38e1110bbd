"""Checks for assignment 1, from scikit-learn, scipy and the precision matrix."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2, vq
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from avlib.teaching.checking import Exercise

Arrays = tuple[np.ndarray, ...]
LEAST_LOG = -700  # the exponential of much less is zero


def _gaussian(rng: np.random.Generator, size: int) -> Arrays:
    root = rng.choice([-1.0, 0, 1, 1], (size, size))
    return rng.uniform(-2, 2, size).round(), root @ root.T + np.eye(size)


def _points(rng: np.random.Generator, n: int, size: int) -> np.ndarray:
    return rng.uniform(-3, 3, (n, size)).round() * (200 if n == 7 else 1)  # once, far from every mean


def _one_cluster(rng: np.random.Generator, n: int) -> Arrays:
    size, scale = (40, 1e-6) if n == 10 else (2 + n // 4, 1)  # once, with a determinant that underflows
    mu, Sigma = _gaussian(rng, size)
    return scale * _points(rng, n, size), scale * mu, scale**2 * Sigma


def _mixture(rng: np.random.Generator, n: int, heard: int = 0) -> Arrays:
    """Return points without their first `heard` dimensions, and a mixture."""
    alpha, size = [0.25, 0.75] if n < 5 else [0.2, 0.5, 0.3], 2 + n // 2 - (not heard)
    mu, Sigma = map(np.array, zip(*(_gaussian(rng, size) for _ in alpha), strict=True))
    return _points(rng, n, size)[:, heard:], np.array(alpha), mu, Sigma


def _clouds(rng: np.random.Generator, n: int) -> Arrays:
    labels = np.arange(2 * n + 1) % (2 + n // 5)
    return (labels[:, None] + rng.normal(size=(len(labels), 2))).round(2), labels


def _shared_points(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray, float]:
    clusters = 2 + n // 5
    shares = (1 + rng.multinomial(10 - clusters, rng.dirichlet(np.ones(clusters), n + 1))) / 10
    return rng.uniform(0, 5, (n + 1, 2 + n // 4)).round(), shares, 0.1


def _points_and_centres(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray, int]:
    Z, _ = _clouds(rng, n)
    return Z, np.vstack([Z[: 2 + n // 5], *[[50, 50]] * (n == 5)]), 1 + n // 3  # once, with an empty cluster


def _lips_and_cluster(rng: np.random.Generator, n: int) -> Arrays:
    V, _, mu, Sigma = _mixture(rng, n, 1 + n // 4)
    return V, mu[0], Sigma[0]


def _log_density(Z: np.ndarray, mu: np.ndarray, Sigma: np.ndarray) -> np.ndarray:
    return multivariate_normal.logpdf(Z, mu, Sigma)


def _lost(values: np.ndarray, where: np.ndarray | bool) -> np.ndarray:
    """Return values that are not numbers in some places, and match anything there."""
    return np.ma.array(np.where(where, np.nan, values), mask=np.broadcast_to(where, np.shape(values)))


def _shares(Z: np.ndarray, alpha: np.ndarray, mu: np.ndarray, Sigma: np.ndarray) -> Arrays:
    model = GaussianMixture(len(alpha))
    model.weights_, model.means_ = alpha, mu
    model.precisions_cholesky_ = np.linalg.cholesky(np.linalg.inv(Sigma))
    return model.predict_proba(Z), model.score(Z)


def _underflowed_shares(Z: np.ndarray, *mixture: np.ndarray) -> Arrays:
    h, score = _shares(Z, *mixture)
    return _lost(h, score < LEAST_LOG), _lost(score, score < LEAST_LOG)


def _moments(Z: np.ndarray, h: np.ndarray, ridge: float, bias: bool = True) -> Arrays:
    mu = np.array([np.average(Z, axis=0, weights=share) for share in h.T])
    Sigma = np.array([np.cov(Z.T, aweights=share, bias=bias) for share in h.T])
    return h.mean(axis=0), mu, Sigma + ridge * np.eye(Z.shape[1])


def _with_covariances(Z: np.ndarray, h: np.ndarray, Sigma: np.ndarray) -> Arrays:
    return *_moments(Z, h, 0)[:2], Sigma


def _scatter(Z: np.ndarray, h: np.ndarray, weights: np.ndarray, ridge: float) -> Arrays:
    """Return the moments, with other weights on the outer products."""
    centred = Z[:, None] - _moments(Z, h, 0)[1]
    scatter = np.einsum("nk,nki,nkj->kij", weights, centred, centred)
    return _with_covariances(Z, h, scatter + ridge * np.eye(Z.shape[1]))


def _kmeans(Z: np.ndarray, centres: np.ndarray, rounds: int) -> Arrays:
    with warnings.catch_warnings(action="ignore"):  # of the empty cluster
        return kmeans2(Z, centres.copy(), rounds, minit="matrix")


def _relabelled(Z: np.ndarray, centres: np.ndarray, rounds: int) -> Arrays:
    moved, _ = _kmeans(Z, centres, rounds)
    return moved, vq(Z, moved)[0]


def _without_empty(Z: np.ndarray, centres: np.ndarray, rounds: int) -> Arrays:
    moved, labels = _kmeans(Z, centres, rounds)
    is_empty = len(set(labels)) < len(moved)
    return _lost(moved, is_empty), _lost(labels, is_empty)


def _em(Z: np.ndarray, labels: np.ndarray, rounds: int, ridge: float, scale: int = 1) -> Arrays:
    alpha, mu, Sigma = first = _moments(Z, np.eye(labels.max() + 1)[labels], ridge)
    start = {"weights_init": alpha, "means_init": mu, "precisions_init": np.linalg.inv(Sigma)}
    mixtures = [first]
    for count in range(1, rounds):
        model = GaussianMixture(len(alpha), tol=0, reg_covar=ridge, max_iter=count, **start)
        with warnings.catch_warnings(action="ignore"):  # that it has not converged
            model.fit(Z)
        mixtures.append((model.weights_, model.means_, model.covariances_))
    return *mixtures[-1], scale * np.array([_shares(Z, *mixture)[1] for mixture in mixtures])


def _stuck_em(Z: np.ndarray, labels: np.ndarray, rounds: int, ridge: float) -> Arrays:
    *mixture, history = _em(Z, labels, 1, ridge)
    return *mixture, history.repeat(rounds)


def _sliced(V: np.ndarray, mu: np.ndarray, Sigma: np.ndarray) -> Arrays:
    m, precision = len(mu) - V.shape[1], np.linalg.inv(Sigma)
    covariance = np.linalg.inv(precision[:m, :m])
    return (precision[:m] @ mu - V @ precision[m:, :m]) @ covariance, covariance


def _unreduced(V: np.ndarray, mu: np.ndarray, Sigma: np.ndarray) -> Arrays:
    return _sliced(V, mu, Sigma)[0], Sigma[: -V.shape[1], : -V.shape[1]]


def _lips_first(V: np.ndarray, mu: np.ndarray, Sigma: np.ndarray) -> Arrays:
    return _sliced(V, np.roll(mu, -V.shape[1]), np.roll(Sigma, -V.shape[1], (0, 1)))


def _blend(
    V: np.ndarray, alpha: np.ndarray, mu: np.ndarray, Sigma: np.ndarray, vote: str = "h", between: int = 1
) -> Arrays:
    d = V.shape[1]
    h, _ = _shares(V, alpha, mu[:, -d:], Sigma[:, -d:, -d:])
    h = {"h": h, "alpha": np.broadcast_to(alpha, h.shape), "best": np.eye(len(alpha))[h.argmax(1)]}[vote]
    means, covariances = map(np.array, zip(*map(_sliced, [V] * len(mu), mu, Sigma, strict=True), strict=True))
    disagreement = np.einsum("nk,nj,kjnm->nm", h, h, (means[:, None] - means) ** 2) / 2
    return np.einsum("nk,knm->nm", h, means), np.einsum("nk,kmm->nm", h, covariances) + between * disagreement


EXERCISES = {
    "A1.1": Exercise(
        _one_cluster,
        _log_density,
        {
            "The normalisation is missing: the terms in ln 2π and the determinant.": (
                lambda Z, mu, S: _log_density(Z, mu, S) - _log_density(mu, mu, S)
            ),
            "ln 2π counts once for each dimension.": (
                lambda Z, mu, S: _log_density(Z, mu, S) + (len(mu) - 1) * np.log(2 * np.pi) / 2
            ),
            "You used only the diagonal of Sigma.": lambda Z, mu, S: _log_density(Z, mu, np.diag(np.diag(S))),
            "The determinant has rounded to zero. Get its logarithm without forming it.": (
                lambda Z, mu, S: _lost(_log_density(Z, mu, S), np.linalg.det(S) == 0)
            ),
            "The density has rounded to zero. Stay in logarithms, and never call exp.": (
                lambda Z, mu, S: _lost(p := _log_density(Z, mu, S), (p < LEAST_LOG) | (np.linalg.det(S) == 0))
            ),
        },
    ),
    "A1.2": Exercise(
        _mixture,
        _shares,
        {
            "The weights alpha are missing from the shares.": (
                lambda Z, a, mu, S: (_shares(Z, np.ones_like(a), mu, S)[0], np.ma.masked)
            ),
            "Return the mean of the frames' log likelihoods, not their sum.": (
                lambda Z, a, mu, S: (_shares(Z, a, mu, S)[0], len(Z) * _shares(Z, a, mu, S)[1])
            ),
            "Far from every cluster, all the densities round to zero. Normalise before you call exp.": (
                _underflowed_shares
            ),
        },
    ),
    "A1.3": Exercise(
        _shared_points,
        _moments,
        {
            "The ridge is missing.": lambda Z, h, ridge: _moments(Z, h, 0),
            "Add the ridge to the diagonal alone.": (
                lambda Z, h, ridge: _with_covariances(Z, h, _moments(Z, h, 0)[2] + ridge)
            ),
            "The weights alpha must add up to 1.": (
                lambda Z, h, ridge: (h.sum(axis=0), *_moments(Z, h, ridge)[1:])
            ),
            "Divide each covariance by its own cluster's count, not by the number of frames.": (
                lambda Z, h, ridge: _scatter(Z, h, h / len(Z), ridge)
            ),
            "You weighted both factors of the outer product, which squares the shares.": (
                lambda Z, h, ridge: _scatter(Z, h, h**2 / h.sum(axis=0), ridge)
            ),
            "That is the unbiased covariance. EM divides by the count itself.": (
                lambda Z, h, ridge: _moments(Z, h, ridge, bias=False)
            ),
        },
    ),
    "A1.4": Exercise(
        _points_and_centres,
        _kmeans,
        {
            "That is the result of one round. Assign the frames again in each.": (
                lambda Z, centres, rounds: _kmeans(Z, centres, 1)
            ),
            "Return the labels that the last move used. Do not assign once more.": _relabelled,
            "A centre with no frames has no mean. Leave it where it is.": _without_empty,
        },
    ),
    "A1.5": Exercise(
        lambda rng, n: (*_clouds(rng, n), 2 + n // 4, 0.1),
        _em,
        {
            "Every round is the same. Give each M step the shares from the E step before it.": _stuck_em,
            "That is one M step too many. The one from the labels belongs to the first round.": (
                lambda Z, labels, rounds, ridge: (
                    *_em(Z, labels, rounds + 1, ridge)[:3],
                    np.ma.masked_all(rounds),
                )
            ),
            "The history holds means over the frames, not sums.": lambda Z, labels, rounds, ridge: _em(
                Z, labels, rounds, ridge, len(Z)
            ),
        },
    ),
    "A1.6": Exercise(
        _lips_and_cluster,
        _sliced,
        {
            "Take the cluster's mean mouth from V first.": (
                lambda V, mu, S: _sliced(V + mu[-V.shape[1] :], mu, S)
            ),
            "That is the covariance before the lips are seen. Seeing them reduces it.": _unreduced,
            "The sound comes first in mu and Sigma, and the lips last.": _lips_first,
        },
    ),
    "A1.7": Exercise(
        lambda rng, n: _mixture(rng, n, 1 + n // 4),
        _blend,
        {
            "Weigh the clusters by their posteriors, not by alpha.": lambda V, a, mu, S: _blend(
                V, a, mu, S, "alpha"
            ),
            "That is the likeliest cluster alone. Let them all vote.": lambda V, a, mu, S: _blend(
                V, a, mu, S, "best"
            ),
            "The variance lacks the clusters' disagreement with the blend.": (
                lambda V, a, mu, S: _blend(V, a, mu, S, between=0)
            ),
        },
    ),
}
