"""Precision against recall, and the ROC curve."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from eigenvote.plots.canvas import new_figure, set_title
from eigenvote.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from eigenvote.evaluation.report import Report

_MOST_NAMED = 24


def plot_curves(report: Report) -> Figure:
    """One line for each label, with a dot at the threshold.

    A detector has no count of true negatives, so the ROC curve runs over false alarms per image.
    """
    named = list(report.rankings.items())[:_MOST_NAMED]
    figure = new_figure(10, 4.6 + 0.22 * -(-len(named) // 4))
    left, right = figure.subplots(1, 2)
    lines = []
    for index, ranking in enumerate(report.rankings.values()):
        colour, dashes = f"C{index % 10}", ("-", "--", ":")[index // 10 % 3]
        lines += left.plot(ranking.recall, ranking.precision, color=colour, linestyle=dashes)
        roc = np.append(0, ranking.false_alarms_per_image), np.append(0, ranking.recall)
        right.plot(*roc, color=colour, linestyle=dashes)
        point = ranking.at(report.threshold)
        left.plot(point.recall, point.precision, "o", color=colour)
        right.plot(point.false_alarms / ranking.images, point.recall, "o", color=colour)

    left.set(xlabel="Recall", ylabel="Precision", xlim=(-0.02, 1.02))
    set_title(left, f"AP {report.ap:.3f} (all-point, {report.protocol})")
    # Linear up to the first false alarm, so that none at all has a place.
    first = 10.0 ** np.floor(np.log10(1 / len(report.samples)))
    right.set_xscale("symlog", linthresh=first, linscale=0.5)
    right.xaxis.set_major_formatter("{x:g}")
    most = max(ranking.false_alarms_per_image.max(initial=1) for ranking in report.rankings.values())
    right.set(xlabel="False alarms per image", ylabel="Recall", xlim=(-first / 10, 1.2 * most))
    set_title(right, "ROC; dots mark the threshold")
    for axes in (left, right):
        axes.set_ylim(-0.02, 1.02)
        axes.grid(alpha=0.3)

    # The names are set afterwards, since a legend drops those that start with an underscore.
    legend = figure.legend(lines[: len(named)], ["-"] * len(named), loc="outside lower center", ncols=4)
    for text, (label, ranking) in zip(legend.get_texts(), named, strict=True):
        text.set(text=f"{printable(label)[:24]}: {ranking.ap:.3f}", parse_math=False, usetex=False)
    return figure
