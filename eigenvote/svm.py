"""Linear classifiers with few features and many examples, fitted by Newton's method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reference.arrays import Flags, Floats

Loss = Callable[[Floats], tuple[Floats, Floats, Floats]]
"""From margins to the loss of each, its slope and its curvature."""

_MOST_STEPS = 100
_TOLERANCE = 1e-10


class Linear(NamedTuple):
    weights: Floats
    bias: float


def squared_hinge(margins: Floats) -> tuple[Floats, Floats, Floats]:
    """The loss of a support vector machine."""
    short = np.maximum(1 - margins, 0)
    return short**2, -2 * short, 2.0 * (short > 0)


def logistic(margins: Floats) -> tuple[Floats, Floats, Floats]:
    """The loss under which scores are log odds."""
    wrong = (1 - np.tanh(margins / 2)) / 2
    return np.logaddexp(0, -margins), -wrong, wrong * (1 - wrong)


def fit_linear(features: Floats, positive: Flags, cost: float, loss: Loss = squared_hinge) -> Linear:
    """Minimise (‖w‖² + b²)/2 + cost · Σ loss(±(w·x + b)). As in LIBLINEAR, the bias is penalised too."""
    signed = np.column_stack([features, np.ones(len(features))])
    signed[~positive] *= -1

    def objective(w: Floats) -> float:
        return w @ w / 2 + cost * loss(signed @ w)[0].sum()

    w = np.zeros(signed.shape[1])
    for _ in range(_MOST_STEPS):
        _, slope, curvature = loss(signed @ w)
        gradient = w + cost * slope @ signed
        scaled = signed * np.sqrt(cost * curvature)[:, None]
        step = np.linalg.solve(np.eye(len(w)) + scaled.T @ scaled, gradient)
        current = objective(w)
        if gradient @ step <= _TOLERANCE * current:
            break
        while objective(w - step) > current - 1e-4 * (gradient @ step):
            step /= 2
        w -= step
    return Linear(w[:-1], float(w[-1]))
