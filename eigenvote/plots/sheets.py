"""Many small pictures on one sheet: the training crops, and the worst mistakes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eigenvote.boxes import around, centres, sizes
from eigenvote.errors import InputError
from eigenvote.images import as_pixels
from eigenvote.plots.canvas import FOUND, TRUTH, new_figure, outline, set_title, show
from eigenvote.resampling import to_rgb
from eigenvote.text import counted, printable
from eigenvote.windows import cut, window_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from eigenvote.data.examples import Examples
    from eigenvote.evaluation.report import Mistake, Report

_COLUMNS = 8
_CELL = (1.3, 1.6)
_HEADING = 0.4
_WINDOW_AREA = 64 * 64
_VIEW = 160


def plot_crops(examples: Sequence[Examples], most: int = 48) -> Figure:
    """Objects of each label, cut to the shape of its median box. What a mask leaves out is tinted.

    Labels share `most` places, but get at least a row each; the objects are spread evenly over the set.
    """
    share = max(most // max(len(examples), 1) // _COLUMNS, 1) * _COLUMNS
    chosen, headings = [], []
    for group in examples:
        objects = [(photo, index) for photo in group.photos for index in range(len(photo.boxes))]
        picks = np.linspace(0, len(objects) - 1, min(share, len(objects))).round().astype(int)
        chosen.append([objects[pick] for pick in picks])
        headings.append(f"{group.label}: {len(picks)} of {counted(len(objects), 'object')}")

    figure, sections = _sheet(headings, [len(picks) for picks in chosen])
    for group, shown, cells in zip(examples, chosen, sections, strict=True):
        window = window_for(np.concatenate([photo.boxes for photo in group.photos]), _WINDOW_AREA)
        for (photo, index), axes in zip(shown, cells, strict=True):
            crop = to_rgb(cut(photo.load(), photo.boxes[index], *window))
            if (mask := photo.mask(index)) is not None:
                inside = cut(mask.astype(np.uint8) * 255, photo.boxes[index], *window) > 127
                crop = np.where(inside[..., None], crop, crop // 4 + np.array([190, 150, 175], np.uint8))
            show(axes, crop)
            set_title(axes, _short(photo.name), size=7)
    return figure


def plot_mistakes(report: Report, most: int = 16) -> Figure:
    """The worst misses and false alarms at the threshold, each in its surroundings."""
    kinds = {"Misses": report.misses, "False alarms": report.false_alarms}
    headings = [
        f"{kind}: the worst {min(len(found), most)} of {len(found):,}" if found else f"{kind}: none"
        for kind, found in kinds.items()
    ]
    headings[0] += " (true boxes are yellow, detections pink, the mistake is bold)"
    figure, sections = _sheet(headings, [len(found[:most]) for found in kinds.values()])
    for mistakes, colour, cells in zip(kinds.values(), (TRUTH, FOUND), sections, strict=True):
        for mistake, axes in zip(mistakes[:most], cells, strict=True):
            _show_mistake(axes, mistake, colour, report)
    return figure


def _show_mistake(axes: Axes, mistake: Mistake, colour: str, report: Report) -> None:
    sample, label, box, score = mistake
    verdict = f"{label[:12]}, " + (f"{score:.3g}" if math.isfinite(score) else "not found")
    set_title(axes, _short(sample.name), verdict, size=7)
    try:
        pixels = as_pixels(sample.image)
    except InputError:
        # Saved detections are scored without their images.
        axes.text(0.5, 0.5, "unreadable", ha="center", fontsize=8)
        return
    side = float(np.clip(1.5 * sizes(box).max(), 16, max(sample.size)))
    # The view slides to stay in the frame as far as it can, since beyond it there is nothing to see.
    room = np.array(sample.size) - side / 2
    centre = np.clip(centres(box), np.minimum(side / 2, room), np.maximum(side / 2, room))
    view = around(centre, np.full(2, side))
    x0, y0, x1, y1 = (np.clip(view, 0, np.tile(sample.size, 2)) - np.tile(view[:2], 2)) * _VIEW / side
    show(axes, cut(pixels, view, _VIEW, _VIEW))
    axes.set(xlim=(x0, x1), ylim=(y1, y0))

    def draw(boxes: np.ndarray, ink: str, width: float) -> None:
        outline(axes, (boxes - np.tile(view[:2], 2)) * _VIEW / side, ink, width)

    draw(sample.boxes[np.array([name == label for name in sample.labels], bool)], TRUTH, 0.6)
    if found := report.detections[report.samples.index(sample)].get(label):
        draw(found.boxes[found.scores >= report.threshold], FOUND, 0.6)
    draw(box, colour, 2)


def _short(name: str) -> str:
    name = Path(name).name
    return name if len(name) <= 20 else "…" + name[-19:]


def _sheet(headings: list[str], counts: list[int]) -> tuple[Figure, list[list[Axes]]]:
    """A figure with a heading and `count` cells for each section. Placed by hand: a layout engine is slow."""
    heights = [_HEADING + math.ceil(count / _COLUMNS) * _CELL[1] for count in counts]
    width, height = _COLUMNS * _CELL[0], sum(heights) + 0.1
    figure = new_figure(width, height, "none")

    def cell(top: float, place: int) -> Axes:
        row, column = divmod(place, _COLUMNS)
        x, y, side = column * _CELL[0] + 0.05, top - _HEADING - (row + 1) * _CELL[1] + 0.05, _CELL[0] - 0.1
        axes = figure.add_axes((x / width, y / height, side / width, side / height))
        axes.set_axis_off()
        return axes

    sections, top = [], height
    for heading, count, section_height in zip(headings, counts, heights, strict=True):
        text = printable(heading)
        figure.text(0.005, (top - 0.3) / height, text, weight="bold", parse_math=False, usetex=False)
        sections.append([cell(top, place) for place in range(count)])
        top -= section_height
    return figure, sections
