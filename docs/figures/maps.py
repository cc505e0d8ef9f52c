"""The dense maps of the classical detector and of the two robust ones."""

import numpy as np
from drawing import new_figure, save, show

import eigenvote
from eigenvote.boxes import centres
from eigenvote.demo.scenes import draw_crops, draw_scene

TITLES = {"dffs": "−DFFS", "likelihood": "robust likelihood", "weights": "‖b‖²"}

scene = draw_scene(np.random.default_rng(5), (240, 180), 2, (0.3, 0.4))
figure, axes = new_figure(2, 2, 6.0, 4.8)
show(axes[0, 0], scene.pixels, "scene")
for panel, (score, title) in zip(axes.flat[1:], TITLES.items(), strict=True):
    detector = eigenvote.train(draw_crops(), preset="paper", score=score, side=32)
    show(panel, detector.score_map(scene.pixels), title, cmap="viridis")
    panel.scatter(*centres(scene.boxes).T, 500, "none", edgecolors="white")
save(figure, "maps")
