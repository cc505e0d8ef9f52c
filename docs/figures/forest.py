"""Leaves with their votes, and the Hough images of a hit and a miss, from a forest of the paper's size."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from drawing import new_figure, save, show
from numpy.lib.stride_tricks import sliding_window_view

import eigenvote
from eigenvote.demo.scenes import draw_scene, write_scenes
from eigenvote.windows import cut
from reference.forest.records import PAPER_HALO, PATCH, Trees
from reference.forest.sweep import paper_leaves

rng = np.random.default_rng(0)
scenes = [draw_scene(rng, hidden=(0, 0.1)) for _ in range(20)]
with TemporaryDirectory() as folder:
    annotations = write_scenes(Path(folder), scenes)
    detector = eigenvote.train(annotations, "hough", preset="paper", search="pyramid", trees=5, tests=300)
    detector.save(Path(folder, "forest.npz"))
    with np.load(Path(folder, "forest.npz")) as archive:
        model = dict(archive)
width, height = detector.window


def draw_leaves():
    first_tree, leaves, patches = Trees(*(model[name][:1] for name in Trees._fields)), [], []
    for scene in scenes[:8]:
        crop = cut(scene.pixels, scene.boxes[0], width, height)
        crop = np.pad(crop, ((PAPER_HALO,), (PAPER_HALO,), (0,)), mode="edge")
        leaves.append(paper_leaves(crop, first_tree, stride=2).ravel())
        margin = PAPER_HALO + 1 - PATCH // 2
        around = sliding_window_view(crop[margin:, margin:], (PATCH, PATCH, 3))[:height:2, :width:2]
        patches.append(around.reshape(-1, PATCH, PATCH, 3))
    leaves, patches, votes = np.concatenate(leaves), np.concatenate(patches), model["offsets"]
    busiest = np.argsort(-np.bincount(votes[:, 0], minlength=first_tree.first.size)[: first_tree.first.size])
    figure, axes = new_figure(2, 6, 7.8, 3.3)
    for (above, below), leaf in zip(axes.T, busiest[:18:3], strict=True):
        shown = rng.choice(patches[leaves == leaf], 9).reshape(3, 3, PATCH, PATCH, 3)
        shown = np.pad(shown, ((0, 0), (0, 0), (0, 1), (0, 1), (0, 0)), constant_values=255)
        show(above, np.hstack(np.hstack(shown)), f"$C_L$ = {model['object_share'][leaf]:.2f}")
        rows, columns = -votes[votes[:, 0] == leaf, 1:].T
        below.scatter(columns, rows, 5, alpha=0.6)
        below.plot(0, 0, "k+")
        below.set(
            xlim=(-width / 1.8, width / 1.8),
            ylim=(height / 1.8, -height / 1.8),
            xticks=[],
            yticks=[],
            aspect=1,
        )
        below.spines[:].set(visible=True, color="lightgrey")
    save(figure, "leaves")


def draw_hit_and_miss():
    scenes = {
        "robot": draw_scene(rng, (110, 120), 1, (0.25, 0.25)),
        "toys": draw_scene(rng, (110, 120), 0, clutter=2),
    }
    maps = [detector.score_map(scene.pixels) for scene in scenes.values()]
    figure, axes = new_figure(1, 4, 7.8, 2.2)
    for (left, right), (name, scene), hough in zip(axes.reshape(2, 2), scenes.items(), maps, strict=True):
        show(left, scene.pixels, name)
        shades = show(right, hough, f"maximum {hough.max():.0f}", cmap="viridis", vmin=0, vmax=np.max(maps))
    figure.colorbar(shades, ax=axes, pad=0.02, shrink=0.8).ax.axhline(detector.threshold, color="white")
    save(figure, "hough")


draw_leaves()
draw_hit_and_miss()
