"""Adapt the pretrained network to one person, and keep only what helps on held-out speech. See chapter 12."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from avlib.data.units import VIDEO_RATE
from avlib.enhancement.mask import takes as vary
from avlib.enhancement.mask.loss import example_losses
from avlib.enhancement.mask.mixtures import Mixtures
from avlib.enhancement.mask.network import Weights
from avlib.enhancement.mask.takes import Take
from avlib.errors import AVLibError
from avlib.progress import progress

BATCH = 8
STEPS_PER_SECOND, MOST_STEPS = 2, 900  # of the clips
NOISE_STEPS = 150  # at least, to learn a new noise
HELD_OUT, MOST_HELD_OUT = 5, 20  # every fifth piece, and no more pieces than this
PIECE_SECONDS = 3
HELD_OUT_BATCHES = 12
SHARES = (0.5, 0.75, 1.0)  # of the way from the pretrained weights to the trained ones


class Plan(NamedTuple):
    """The settings of `AudioVisualEnhancer` that bear on adapting."""

    steps: int | None
    step_sizes: Sequence[float]
    own_voice_share: float
    lip_noise: float


class Adaptation(NamedTuple):
    """What adapting gave."""

    weights: dict[str, np.ndarray] | None  # None if nothing was clearly better on the held-out speech
    improvement: float  # the share by which the held-out loss fell
    losses: np.ndarray  # (steps,), on the training speech


def adapt(
    start: Weights,
    takes: Sequence[Take],
    noises: Sequence[np.ndarray],
    rate: int,
    plan: Plan,
    rng: np.random.Generator,
) -> Adaptation:
    """Train on most of the speech, and choose on the rest how far to move from the `start`.

    Parameters
    ----------
    start : mapping of str to ndarray
    takes : sequence of Take
        One person's clean speech.
    noises : sequence of ndarray
        Recorded noises, each of unit power, to use beside the synthetic ones.
    rate : int
        The sample rate in Hz.
    plan : Plan
    rng : Generator
    """
    from avlib.enhancement.mask.training import Trainer  # JAX is slow to import, and may be missing

    pieces = [piece for take in takes for piece in _pieces(take, rate)]
    if len(pieces) < 2:
        raise AVLibError(
            "These clips hold too little speech to learn from some and test on the rest: add clips."
        )
    every = max(HELD_OUT, -(-len(pieces) // MOST_HELD_OUT))
    held_out = pieces[1::every]
    learned = [piece for index, piece in enumerate(pieces) if index % every != 1]
    seconds = sum(len(piece.lips) for piece in learned) / VIDEO_RATE
    least = NOISE_STEPS if noises else 1
    steps = plan.steps or min(max(round(STEPS_PER_SECOND * seconds), least), MOST_STEPS)

    mixtures = _mixtures(learned, learned, noises, steps, rate, plan, rng)
    trainer = Trainer(start, {name: plan.step_sizes["lips" in name] for name in start})
    with threadpool_limits(1, "blas"):  # or numpy's idle threads spin on the cores that JAX needs
        for _ in progress(range(steps), "Adapting the enhancer"):
            trainer.step(mixtures.draw(BATCH), steps)

    mixtures, trained = _mixtures(held_out, learned, noises, 0, rate, plan, rng), trainer.weights
    candidates = [{name: w + share * (trained[name] - w) for name, w in start.items()} for share in SHARES]
    batches = (mixtures.draw(BATCH) for _ in range(HELD_OUT_BATCHES))
    before, *after = np.hstack([[example_losses(w, b)[0] for w in (start, *candidates)] for b in batches])
    best = int(np.argmin(np.mean(after, axis=1)))
    saved = before - after[best]
    if not saved.mean() > 2 * saved.std() / np.sqrt(len(saved)):
        return Adaptation(None, 0.0, trainer.losses)
    return Adaptation(candidates[best], float(saved.mean() / before.mean()), trainer.losses)


def _pieces(take: Take, rate: int) -> list[Take]:
    """Cut a take into pieces of about `PIECE_SECONDS`, and leave out those without speech."""
    hop, count = rate // VIDEO_RATE, max(1, round(len(take.lips) / VIDEO_RATE / PIECE_SECONDS))
    cuts = np.linspace(0, len(take.lips), count + 1).astype(int)[1:-1]
    pieces = map(Take, np.split(take.audio, cuts * hop), np.split(take.lips, cuts), strict=True)
    return [piece for piece in pieces if piece.audio.var() > 0.01]


def _mixtures(
    pieces: Sequence[Take],
    rival_pieces: Sequence[Take],
    noises: Sequence[np.ndarray],
    steps: int,
    rate: int,
    plan: Plan,
    rng: np.random.Generator,
) -> Mixtures:
    """Return mixtures in which the person, at other speeds, also stands in for other people."""
    count = 20 + steps // 4

    def run(source: Sequence[Take], spread: float, unchanged: float) -> Take:
        take = vary.random_run(source, 0 if rng.random() < unchanged else spread, rate, rng)
        return (
            take if rng.random() < unchanged else Take(vary.in_random_room(take.audio, rate, rng), take.lips)
        )

    # Some of the speech to keep is hardly theirs any more, so that the network still spares other voices.
    takes = [run(pieces, 0.16, 0.55) if n % 5 else run(pieces, 0.4, 0) for n in range(count)]
    rivals = [run(rival_pieces, 0.45, plan.own_voice_share).audio for _ in range(count)]
    rivals = [voice if rng.random() < 0.15 else vary.without_pauses(voice, rate) for voice in rivals]
    sounds = vary.synthetic_noises(2 * count, rate, rng) + [
        vary.crowd(rivals, rate, rng) for _ in range(count // 4)
    ]
    chosen = rng.integers(len(noises), size=2 * count) if noises else ()
    sounds += [vary.varied_noise(noises[index], 3, rate, rng) for index in chosen]
    return Mixtures(takes, rivals, sounds, rate, rng, plan.lip_noise)
