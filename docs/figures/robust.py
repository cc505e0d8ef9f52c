"""The three robust functions and their weights."""

import numpy as np
from drawing import new_figure, save

from reference.eigenspace.robust import penalty, weight

x = np.linspace(-5, 5, 401)
figure, (left, right) = new_figure(1, 2, 7.2, 2.6)
left.plot(x, x**2, ":", color="grey")
right.plot(x, np.ones_like(x), ":", color="grey", label="x², as in DFFS")
for rho in ("HS", "HL", "GM"):
    left.plot(x, penalty(x, rho=rho))
    right.plot(x, weight(x, rho=rho), label=rho)
left.set(title="The cost of a residual, ρ(x)", xlabel="x = w / σρ", ylim=(0, 6))
right.set(title="Its weight, ρ′(x) / 2x", xlabel="x = w / σρ", ylim=(0, 1.05))
figure.legend(loc="outside right center", frameon=False)
save(figure, "robust")
