"""Small neural networks, trained side by side so that one matrix product serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from analysis.methods.ml.learner import Candidate, Fit, Sample

Single = NDArray[np.float32]
Layers = list[Single]
"""Hidden weights, hidden biases, output weights and output bias, each with a row for a network."""

LEARNING_RATE = 0.01
TOLERANCE = 1e-3
PATIENCE = 10


@dataclass(frozen=True)
class Network:
    """One layer of ReLU units, minimizing ‖y − f(X)‖²/2n + λ‖weights‖²/2 by full-batch Adam.

    A network has converged when over `PATIENCE` steps in a row improve its best loss by less than
    `TOLERANCE`. That rule and the starting weights are those of scikit-learn's `MLPRegressor`.
    """

    units: int
    max_steps: int
    starts: int = 1
    """The prediction is the mean of this many networks, each from its own random weights."""
    shares_horizons: ClassVar[bool] = True

    def fit(self, sample: Sample, grid: Sequence[Candidate], seed: int) -> Fit:
        train, test = sample.train.astype(np.float32), sample.test.astype(np.float32)
        shape = (self.starts, len(grid), len(sample.targets))
        start, candidate, horizon = np.indices(shape).reshape(3, -1)
        targets = sample.targets[horizon].astype(np.float32)
        decay = np.array([grid[index]["penalty"] for index in candidate], dtype=np.float32)

        random = np.random.RandomState(seed)
        drawn = [_starting_layers(train.shape[1], self.units, random) for _ in range(self.starts)]
        layers = [np.array(parts)[start] for parts in zip(*drawn, strict=True)]
        means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
        predictions = np.empty((len(targets), len(test)))
        best, stalled = np.full(len(targets), np.inf), np.zeros(len(targets), dtype=int)
        active = np.arange(len(targets))
        for step in range(1, self.max_steps + 1):
            loss, gradients = _loss_and_gradients(layers, train, targets[active], decay[active])
            for state in zip(layers, gradients, means, squares, strict=True):
                _adam_step(*state, step)
            stalled[active] = np.where(loss > best[active] - TOLERANCE, stalled[active] + 1, 0)
            best[active] = np.minimum(best[active], loss)
            done = (stalled[active] > PATIENCE) | (step == self.max_steps)
            if done.any():
                predictions[active[done]] = _forward([layer[done] for layer in layers], test)[1]
                layers, means, squares = (
                    [part[~done] for part in parts] for parts in (layers, means, squares)
                )
                active = active[~done]
            if not active.size:
                break
        converged = np.asarray((stalled > PATIENCE).reshape(shape).all(axis=0))
        return Fit(predictions.reshape(*shape, -1).mean(axis=0), converged)


def _starting_layers(inputs: int, units: int, random: np.random.RandomState) -> Layers:
    """One network's uniform draws, scaled as in Glorot and Bengio (2010)."""
    layers = []
    for fan_in, fan_out in ((inputs, units), (units, 1)):
        bound = np.sqrt(6 / (fan_in + fan_out))
        layers.append(random.uniform(-bound, bound, (fan_in, fan_out)).T)
        layers.append(random.uniform(-bound, bound, (fan_out, 1)))
    return [layer.astype(np.float32) for layer in layers]


def _forward(layers: Layers, rows: Single) -> tuple[Single, Single]:
    """Activations by network, unit and row, and predictions by network and row."""
    weights, biases, output_weights, output_bias = layers
    hidden = (weights.reshape(-1, rows.shape[1]) @ rows.T).reshape(len(weights), -1, len(rows))
    hidden += biases
    np.maximum(hidden, 0, out=hidden)
    return hidden, (output_weights @ hidden + output_bias)[:, 0]


def _loss_and_gradients(
    layers: Layers, rows: Single, targets: Single, decay: Single
) -> tuple[Single, Layers]:
    weights, _, output_weights, _ = layers
    hidden, fitted = _forward(layers, rows)
    errors = fitted - targets
    size = sum(np.einsum("nij,nij->n", layer, layer) for layer in (weights, output_weights))
    loss = (np.mean(errors**2, axis=1) + decay * size) / 2

    output_slope = errors[:, None] / np.float32(len(rows))
    hidden_slope = output_weights.mT * output_slope * (hidden > 0)
    decay = decay[:, None, None]
    return loss, [
        (hidden_slope.reshape(-1, len(rows)) @ rows).reshape(weights.shape) + decay * weights,
        hidden_slope.sum(axis=2, keepdims=True),
        output_slope @ hidden.mT + decay * output_weights,
        output_slope.sum(axis=2, keepdims=True),
    ]


def _adam_step(layer: Single, gradient: Single, mean: Single, square: Single, step: int) -> None:
    """Kingma and Ba (2015), with their constants. Updates in place."""
    mean += 0.1 * (gradient - mean)
    square += 0.001 * (gradient**2 - square)
    rate = LEARNING_RATE * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
    layer -= rate * mean / (np.sqrt(square) + 1e-8)
