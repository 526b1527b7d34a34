"""How `pooled` weighs its guesses: a small neural network, trained by Adam."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from railnb.parallel import in_threads

HIDDEN, BATCH = 64, 1024
STEPS, STEPS_BY_ROOT, PASSES = (100, 3000), 4.5, 8
RATE, HUBER, DROPOUT = 0.01, 2.0, 0.3
CORNER = 0.1
GAIN = 0.1  # keeps the first changes of the weights small
# How hard each part is pulled to zero, over n^1.2 for n examples: a small city stays near linear.
PULL = {"inputs": 560, "bias": 0, "series": 140, "slot": 140, "outputs": 1120, "blend": 1400}
Weights = dict[str, np.ndarray]


class Examples(NamedTuple):
    guesses: np.ndarray  # [example, guess]: each is a forecast of the scaled residual
    inputs: np.ndarray  # [example, input]: what the guesses' weights may depend on
    series: np.ndarray
    slot: np.ndarray

    def take(self, rows: np.ndarray) -> Examples:
        return Examples(*(each.take(rows, axis=0) for each in self))


class Sizes(NamedTuple):
    series: int
    slots: int  # in a day
    counts: int  # to learn from. Each is the target of several examples, one for each horizon


class Layers(NamedTuple):
    root: np.ndarray  # the ramp's slope is its value over this
    hidden: np.ndarray
    z: np.ndarray


def forward(w: Weights, x: Examples, kept: np.ndarray | int = 1) -> Layers:
    """h = ramp(W x + b + e_series + e_slot), and z = (a + U h) . g.

    ramp(v) = (v + sqrt(v^2 + 4c)) / 2 is max(0, v) with its corner
    rounded. At a sharp corner, two machines' rounding errors would
    send training two different ways. In training, `kept` is 0 for
    the units that are dropped, and scales up the rest. Arrays are
    changed in place, which is faster than making new ones.
    """
    h = x.inputs @ w["inputs"]
    h += w["series"].take(x.series, axis=0)
    h += (w["slot"] + w["bias"]).take(x.slot, axis=0)
    root = h**2
    root += 4 * CORNER
    h += np.sqrt(root, out=root)
    h /= 2
    h *= kept
    trust = h @ (GAIN * w["outputs"])
    trust += w["blend"]
    return Layers(root, h, np.einsum("ij,ij->i", trust, x.guesses))


def gradients(
    w: Weights, x: Examples, z: np.ndarray, weight: np.ndarray, kept: np.ndarray
) -> Weights:
    """Of the mean of weight x Huber's loss, which is squared near 0 and absolute beyond 2."""
    root, hidden, forecast = forward(w, x, kept)
    by_forecast = (forecast - z).clip(-HUBER, HUBER) * weight / len(z)
    by_trust = by_forecast[:, None] * x.guesses
    by_sum = by_trust @ (GAIN * w["outputs"].T)
    by_sum *= hidden
    by_sum /= root

    def by_vector(name: str, which: np.ndarray) -> np.ndarray:
        ones = (np.ones_like(z), which, np.arange(len(z) + 1))
        return np.asarray(csc_array(ones, (len(w[name]), len(z))) @ by_sum)

    by_slot = by_vector("slot", x.slot)
    return {
        "inputs": x.inputs.T @ by_sum,
        "bias": by_slot.sum(axis=0),
        "series": by_vector("series", x.series),
        "slot": by_slot,
        "outputs": GAIN * (hidden.T @ by_trust),
        "blend": by_forecast @ x.guesses,
    }


def train(x: Examples, z: np.ndarray, weight: np.ndarray, sizes: Sizes, seed: list[int]) -> Weights:
    """Adam: each weight steps by its mean gradient over its root mean square, ever more gently."""
    rng, inputs, guesses = np.random.default_rng(seed), x.inputs.shape[1], x.guesses.shape[1]
    shapes = {"bias": HIDDEN, "series": (sizes.series, HIDDEN), "slot": (sizes.slots, HIDDEN)}
    w = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    w["inputs"] = rng.normal(0, 0.5 / np.sqrt(inputs), (inputs, HIDDEN)).astype(np.float32)
    w["outputs"], w["blend"] = (
        np.zeros((HIDDEN, guesses), np.float32),
        np.zeros(guesses, np.float32),
    )
    mean, square = ({name: np.zeros_like(each) for name, each in w.items()} for _ in range(2))
    # Each place in a batch lacks some units, so that no forecast comes to rest on a few of them.
    kept = (rng.random((BATCH, HIDDEN)) > DROPOUT) / np.float32(1 - DROPOUT)
    # More counts repay longer training. With few, it would only learn their noise.
    steps = int(np.clip(min(STEPS_BY_ROOT * sizes.counts**0.5, PASSES * len(z) / BATCH), *STEPS))
    for step in range(1, steps + 1):
        rows = rng.integers(0, len(z), BATCH)
        rate = RATE * min(step / 20, 1) * (1 - step / (steps + 1))
        rate *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)  # the two means start at zero
        for name, gradient in gradients(w, x.take(rows), z[rows], weight[rows], kept).items():
            gradient += PULL[name] / len(z) ** 1.2 * w[name]
            mean[name] += 0.1 * (gradient - mean[name])
            square[name] += 0.01 * (gradient**2 - square[name])
            w[name] -= rate * mean[name] / (np.sqrt(square[name]) + 1e-6)
    return w


@dataclass(frozen=True)
class Network:
    """The mean of a few networks that differ only in their random numbers."""

    members: list[Weights]
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(
        cls, x: Examples, z: np.ndarray, weight: np.ndarray, sizes: Sizes, members: int, seed: int
    ) -> Self:
        some = x.inputs[:: len(z) // 50_000 + 1].astype(float)
        blank = cls(
            [], some.mean(axis=0).astype(np.float32), some.std(axis=0).astype(np.float32) + 0.01
        )
        x, weight = blank.standardised(x), weight / weight.mean()
        trained = in_threads(train, [(x, z, weight, sizes, [seed, m]) for m in range(members)])
        return cls(trained, blank.centre, blank.spread)

    def standardised(self, x: Examples) -> Examples:
        inputs = x.inputs - self.centre
        inputs /= self.spread
        return x._replace(inputs=inputs.clip(-6, 6, out=inputs))

    def predict(self, x: Examples) -> np.ndarray:
        x = self.standardised(x)
        return np.asarray(np.mean([forward(w, x).z for w in self.members], axis=0))
