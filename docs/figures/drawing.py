"""The look that all figures share, and where they are saved."""

from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

rcParams.update({"font.size": 9, "axes.titlesize": 9, "axes.spines.top": False, "axes.spines.right": False})


def new_figure(rows, columns, width, height):
    """A figure of this size in inches, and its axes."""
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns)


def show(axes, pixels, title="", **options):
    """Draw an image, grey unless `options` say otherwise, without ticks."""
    axes.set(title=title, xticks=[], yticks=[], frame_on=False)
    return axes.imshow(pixels, **{"cmap": "gray", "interpolation": "nearest"} | options)


def save(figure, name):
    figure.savefig(Path(__file__).with_name(f"{name}.png"), dpi=110, metadata={"Software": None})
