"""The eigenspace of the demo's robot, and partly hidden robots, for the figures of Dahyot's method."""

import numpy as np

from eigenvote.demo.scenes import draw_crops, draw_scene
from eigenvote.eigenspace.paper_training import learn_eigenspace
from eigenvote.resampling import to_grey

CROPS = np.array(draw_crops())
SPACE = learn_eigenspace(np.array([to_grey(crop) for crop in CROPS]), CROPS[..., 3] > 250, 10)


def hidden_robot(rng):
    """A window around a robot of which 30 % is hidden."""
    scene = draw_scene(rng, (120, 120), 1, (0.3, 0.3))
    x0, y0, x1, y1 = scene.boxes[0].astype(int)
    return to_grey(scene.pixels)[y0:y1, x0:x1].astype(float)
