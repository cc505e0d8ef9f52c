"""The README's picture: partly hidden robots, and the fit that finds the most hidden one."""

import numpy as np
from drawing import save, show
from matplotlib.figure import Figure

import eigenvote
from eigenvote.demo.scenes import draw_crops, draw_scene
from eigenvote.plots.canvas import outline

scene = draw_scene(np.random.default_rng(4), (440, 200), objects=4, hidden=(0.3, 0.55))
detector = eigenvote.train(draw_crops())
found = detector.detect(scene.pixels)
fit = detector.explain(scene.pixels, found[found.visible.argmin()])

figure = Figure((8.6, 2.3), layout="constrained")
whole, *parts = figure.subplots(1, 4, width_ratios=(4.4, 1.25, 1.25, 1.25))
show(whole, scene.pixels, f"{len(found)} of {len(scene.boxes)} robots found")
outline(whole, found.boxes - 0.5, "#ff2d95")
show(parts[0], fit.window / 255, f"{found.visible.min():.0%} visible")
show(parts[1], fit.reconstruction / 255, "Reconstruction")
show(parts[2], fit.confidence, "Confidence", vmin=0, vmax=1)
save(figure, "demo")
