"""Gradient descent on the mask's network, with JAX and Optax. See chapter 12.

Only this module imports them, so using a trained enhancer never waits for either.
"""

import functools
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
import optax

from avlib.enhancement.mask.loss import example_losses
from avlib.enhancement.mask.mixtures import Batch
from avlib.enhancement.mask.network import REACH, Weights
from avlib.errors import AVLibError

WARM_UP = 40  # steps
# Muon (Jordan et al., 2024) moves a matrix about as far in each of its directions, and each entry by about 1.
MUON = optax.contrib.muon(
    1,
    ns_steps=3,
    beta=0.9,
    consistent_rms=1,
    preconditioning="schatten",
    muon_weight_dimension_numbers=optax.contrib.MuonDimensionNumbers(1, 2),
)


class Trainer:
    """Moves a network's weights downhill, one batch at a time. It can be pickled between two steps.

    Parameters
    ----------
    weights : mapping of str to ndarray
        Where to start. They are not changed.
    step_sizes : mapping of str to float
        About how far each entry of each matrix moves in a step, at full pace.
    decay : float
        Each step also shrinks the weights, by this times the step size.
    """

    def __init__(self, weights: Weights, step_sizes: Mapping[str, float], decay: float = 0) -> None:
        self._weights, self._momentum = dict(weights), jax.jit(MUON.init)(_stacked(weights))
        self._step_sizes, self._decay = dict(step_sizes), decay
        self._losses: list[Any] = []

    def step(self, batch: Batch, total: int, margin: int = REACH) -> None:
        """Take one of `total` steps. The pace rises at first, and falls to nothing over the second half.

        `margin` is that of `example_losses`.
        """
        done = len(self._losses)
        pace = min((done + 1) / WARM_UP, 1, 2 * (1 - done / total))
        sizes = {name: pace * size for name, size in self._step_sizes.items()}
        if done:  # wait for the last step only now, so that it ran while the batch was drawn
            self._losses[-1] = float(self._losses[-1])
            if not np.isfinite(self._losses[-1]):
                raise AVLibError(f"Training broke down at step {done}: its loss is not a number.")
        self._weights, self._momentum, loss = _step(
            self._weights, self._momentum, batch, sizes, self._decay, margin
        )
        self._losses.append(loss)

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """The weights so far."""
        return {name: np.array(matrix) for name, matrix in self._weights.items()}

    @property
    def losses(self) -> np.ndarray:
        """Each step's loss, shape (steps,)."""
        return np.array(self._losses, float)


# Less optimising compiles sooner, and runs as fast.
@functools.partial(jax.jit, static_argnames="margin", compiler_options={"xla_backend_optimization_level": 1})
def _step(
    weights: Weights, momentum: Any, batch: Batch, sizes: Mapping[str, float], decay: float, margin: int
) -> Any:
    def mean_loss(weights: Weights) -> Any:
        masking, synchrony = example_losses(weights, batch, margin)
        return (masking + synchrony).mean()

    loss, gradients = jax.value_and_grad(mean_loss)(weights)
    stacks, momentum = MUON.update(_stacked(gradients), momentum, _stacked(weights))
    moves = {
        name: stacks[shape][n] for shape, names in _by_shape(weights).items() for n, name in enumerate(names)
    }
    moved = {name: matrix + sizes[name] * (moves[name] - decay * matrix) for name, matrix in weights.items()}
    return moved, momentum, loss


def _stacked(weights: Weights) -> dict[tuple[int, ...], Any]:
    """Stack the matrices of each shape, so that the optimiser is compiled once for all of them."""
    return {
        shape: jax.numpy.stack([weights[n] for n in names]) for shape, names in _by_shape(weights).items()
    }


def _by_shape(weights: Weights) -> dict[tuple[int, ...], list[str]]:
    names = sorted(weights)
    return {weights[one].shape: [n for n in names if weights[n].shape == weights[one].shape] for one in names}
