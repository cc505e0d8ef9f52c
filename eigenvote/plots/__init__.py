"""Pictures of detections, evidence and evaluations. Make one, then `save` it or show it in a notebook.

Figures are Matplotlib's own objects, made without pyplot; Matplotlib loads with the first of them.
"""

from eigenvote.plots.canvas import save
from eigenvote.plots.curves import plot_curves
from eigenvote.plots.evidence import plot_fit, plot_score_map, plot_support
from eigenvote.plots.overlay import draw_boxes
from eigenvote.plots.sheets import plot_crops, plot_mistakes

__all__ = [
    "draw_boxes",
    "plot_crops",
    "plot_curves",
    "plot_fit",
    "plot_mistakes",
    "plot_score_map",
    "plot_support",
    "save",
]
