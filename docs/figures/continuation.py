"""The reconstruction and the confidence image after each stage of the continuation."""

import numpy as np
from drawing import new_figure, save, show
from robot import SPACE, hidden_robot

from reference.eigenspace.classical import project
from reference.eigenspace.records import STAGES
from reference.eigenspace.robust import weight
from reference.eigenspace.solvers import artur_step

window = hidden_robot(np.random.default_rng(4))
y, U = (window - SPACE.mean).ravel(), SPACE.basis
c = project(y, U)
fits = {"least squares": (c, np.ones_like(y))}
for rho, multiple in STAGES:
    for _ in range(30):
        c = artur_step(y, c, U, SPACE.prior, multiple * SPACE.spread, rho=rho)
    fits[f"then {rho}"] = c, weight((y - U @ c) / (multiple * SPACE.spread), rho=rho)

figure, axes = new_figure(2, 5, 7.2, 3.7)
show(axes[0, 0], window, "window", vmin=0, vmax=255)
show(axes[1, 0], SPACE.mean, "mean, μ", vmin=0, vmax=255)
for (above, below), (name, (c, b)) in zip(axes.T[1:], fits.items(), strict=True):
    show(above, SPACE.mean + (U @ c).reshape(window.shape), name, vmin=0, vmax=255)
    shades = show(below, b.reshape(window.shape), "confidence, b", cmap="viridis", vmin=0, vmax=1)
figure.colorbar(shades, ax=axes, ticks=[0, 1], pad=0.02, shrink=0.45, anchor=(0, 0))
save(figure, "continuation")
