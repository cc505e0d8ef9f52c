"""Why a detector found what it found."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from eigenvote.boxes import around, centres, sizes
from eigenvote.detections import Detections
from eigenvote.explanations import Fit, Support
from eigenvote.images import ImageLike, as_pixels
from eigenvote.plots.canvas import FOUND, new_figure, outline, set_title, show
from eigenvote.resampling import to_grey
from reference.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_score_map(image: ImageLike, scores: Floats, found: Detections | None = None) -> Figure:
    """The image, with any detections, beside `detector.score_map(image)`."""
    pixels = as_pixels(image)
    figure = new_figure(10, 0.5 + 4.5 * np.clip(pixels.shape[0] / pixels.shape[1], 0.25, 1.5))
    left, right = figure.subplots(1, 2)
    show(left, pixels)
    set_title(left, "Image" if found is None else "Detections")
    if found is not None:
        outline(left, found.boxes, FOUND, 2)
    figure.colorbar(show(right, np.ma.masked_invalid(scores), cmap="magma"), shrink=0.85)
    set_title(right, "Score of an object centred on each pixel")
    return figure


def plot_fit(fit: Fit) -> Figure:
    """The window, its reconstruction, the confidence image, and the window with its hidden part marked."""
    height, width = fit.confidence.shape
    figure = new_figure(10, 0.5 + 2.25 * np.clip(height / width, 0.3, 2))
    window, model, confidence, hidden = panels = figure.subplots(1, 4)
    show(window, fit.window)
    show(model, fit.reconstruction)
    figure.colorbar(show(confidence, fit.confidence, cmap="gray", vmin=0, vmax=1), shrink=0.7)
    show(hidden, fit.window)
    tint = np.array([*bytes.fromhex(FOUND[1:]), 170])
    show(hidden, fit.occlusion[..., None] * tint)
    for axes, title in zip(panels, ("Window", "Reconstruction", "Confidence", "Hidden"), strict=True):
        set_title(axes, title)
    return figure


def plot_support(image: ImageLike, support: Support, most: int = 40) -> Figure:
    """The `most` strongest patches that voted for a detection, and the vote of all patches over the image."""
    pixels = as_pixels(image)
    frame = np.tile(pixels.shape[1::-1], 2)
    view = around(centres(support.box), 1.7 * sizes(support.box)).clip(0, frame)
    corner = np.minimum(view[:2], frame[:2] - 1).astype(int)
    x0, y0, x1, y1 = np.append(corner, np.maximum(np.ceil(view[2:]).astype(int), corner + 1)).tolist()
    part, shift = pixels[y0:y1, x0:x1], np.tile(corner, 2)

    # Each patch spreads its weight evenly; sums of corner marks fill all the boxes at once.
    marks = np.zeros((y1 - y0 + 1, x1 - x0 + 1))
    left, top, right, bottom = (support.patches - shift).round().clip(0, [x1 - x0, y1 - y0] * 2).astype(int).T
    for rows, columns, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
        np.add.at(marks, (rows, columns), sign * support.weights)
    mass = marks.cumsum(0).cumsum(1)[:-1, :-1]

    figure = new_figure(8, 0.5 + 3.6 * np.clip(part.shape[0] / part.shape[1], 0.3, 1.5))
    strongest, everything = figure.subplots(1, 2)
    show(strongest, part)
    outline(strongest, support.patches[:most] - shift, "white", 0.6)
    set_title(strongest, f"The strongest {len(support.patches[:most])} of {len(support.patches)} patches")
    show(everything, to_grey(part))
    figure.colorbar(show(everything, mass, cmap="magma", alpha=0.7, vmin=0), shrink=0.8)
    set_title(everything, "Votes of the patches over each pixel")
    for axes in (strongest, everything):
        outline(axes, support.box - shift, FOUND, 2)
    return figure
