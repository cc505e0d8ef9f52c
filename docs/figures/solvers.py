"""ARTUR against LEGEND, by step and by second. The right half is a timing: run it on an idle machine."""

import timeit
from functools import partial

import jax
import numpy as np
from drawing import new_figure, save
from robot import SPACE, hidden_robot

from jaxcore.eigenspace.energies import energy
from jaxcore.eigenspace.solvers import artur_step, legend_step

WINDOWS, STEPS = 128, 40
rng = np.random.default_rng(0)
y = np.column_stack([(hidden_robot(rng) - SPACE.mean).ravel() for _ in range(WINDOWS)])
y, start, *model = jax.device_put((y, SPACE.basis.T @ y, SPACE.basis, SPACE.prior, 2 * SPACE.spread))

energies, seconds = {}, {}
for name, solver in (("ARTUR", artur_step), ("LEGEND", legend_step)):
    step, path = jax.jit(partial(solver, rho="HS")), [start]
    for _ in range(STEPS):
        path.append(step(y, path[-1], *model))
    energies[name] = np.array([np.mean(energy(y, c, *model, rho="HS")) for c in path], float)
    timings = timeit.repeat(
        lambda step=step: step(y, start, *model).block_until_ready(), number=10, repeat=10
    )
    seconds[name] = min(timings) / 10 / WINDOWS

figure, (by_step, by_time) = new_figure(1, 2, 7.2, 2.7)
least = min(values.min() for values in energies.values())
for name, values in energies.items():
    # Under a tenth, float32 shows its rounding.
    above = (values - least)[values - least > 0.1]
    by_step.semilogy(above, ".-", label=name)
    by_time.semilogy(np.arange(len(above)) * seconds[name] * 1e6, above, ".-")
by_step.set(xlabel="steps", ylabel="mean energy above its minimum")
by_time.set(xlabel=f"microseconds a window ({jax.default_backend().upper()})")
by_step.legend(frameon=False)
save(figure, "solvers")
