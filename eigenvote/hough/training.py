"""Training the default forest: grow it, let it search the photos, and grow it again on its mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenvote.backend import Backend
from eigenvote.boxes import areas, around, centres, intersections, overlaps, sizes
from eigenvote.calibration import best_threshold, halfway_threshold, hits_and_alarms
from eigenvote.data.scenes import Scene, background_boxes
from eigenvote.hough.cells import CONTEXT, WINDOWS_PER_CALL, Placement, cut_windows
from eigenvote.hough.forest import SCALE_STEP, Candidates, Forest, Job, level_shapes, merge
from eigenvote.hough.growing import Growth, grow_forest
from eigenvote.hough.weighing import Weights, weigh_box_votes, weigh_votes, window_levels
from eigenvote.model_file import StoredArrays
from eigenvote.progress import track
from eigenvote.rows import batches, joined, select
from eigenvote.threads import host_map
from reference.arrays import Flags, Floats, Integers
from reference.forest.descent import window_leaves
from reference.forest.records import CELL, CELL_PATCH, Patches, Windows

SCOUTS = 2
OBJECT_WINDOWS = 800
MOST_COPIES, MOST_OBJECT_WINDOWS = 40, 10_000
"""Each object is copied, jittered, until there are about OBJECT_WINDOWS, within these bounds."""
SHAPE_JITTER = 0.1
RANDOM_WINDOWS, ALARM_WINDOWS = 600, 1000
NEAR_MISS = 0.3
"""A window that overlaps an object by more than this is not taken for a false alarm."""
SEARCHED_CELLS, CELLS_AT_ONCE = 2_500_000, 60_000
HELD_OUT = 4
"""Until the last round, every fourth scene is kept from the trees, to set the threshold."""
USUAL_THRESHOLD = -0.1
"""For a set too small to hold any scene out."""
ENOUGH_OBJECTS = 100
"""With this many held out, the threshold of the best F1 counts as much as the halfway one."""
RETRAINING_DROP = 0.05
"""The final trees do best about this far under the halfway threshold of the trees before them."""


@dataclass(frozen=True)
class _Pool:
    """Training windows, each with the number of its scene."""

    windows: Windows
    scenes: Integers

    def __add__(self, other: "_Pool") -> "_Pool":
        windows = joined([self.windows, other.windows])
        return _Pool(windows, np.concatenate([self.scenes, other.scenes]))

    def __getitem__(self, rows: Flags) -> "_Pool":
        return _Pool(select(self.windows, rows), self.scenes[rows])


class Trainer:
    def __init__(
        self,
        scenes: Sequence[Scene],
        growth: Growth,
        mirror: bool,
        rng: np.random.Generator,
        backend: Backend,
    ) -> None:
        self._scenes, self._window = scenes, scenes[0].sizes.window
        self._growth, self._mirror, self._rng, self._backend = growth, mirror, rng, backend

        self._objects, corrections = self._object_pool()
        numbers = {scene: number for number, scene in enumerate(scenes)}
        drawn = background_boxes(scenes, RANDOM_WINDOWS, rng)
        self._random = self._cut(
            [(numbers[scene], box, mirror and n % 2 == 1) for n, (scene, box) in enumerate(drawn)]
        )[0]
        self._neutral = self._random.windows.channels.mean(axis=(0, 1, 2)).round().astype(np.uint8)
        self._box_weights, self._box_biases = weigh_box_votes(
            self._objects.windows, corrections, self._neutral
        )

    def train(self, rounds: int) -> tuple[dict[str, np.ndarray], float]:
        """The forest's arrays, and its threshold. Each of `rounds` retrains it on its own false alarms."""
        objects, others = self._objects, self._random
        held = np.arange(len(self._scenes)) % HELD_OUT == HELD_OUT - 1
        if held[objects.scenes].all() or held[others.scenes].all():
            held[:] = False
        threshold = USUAL_THRESHOLD
        for number in track(range(rounds), "Retraining on false alarms"):
            last = number == rounds - 1
            arrays = self._fit(objects[~held[objects.scenes]], others[~held[others.scenes]])
            forest = Forest(StoredArrays("training", arrays), self._scenes[0].sizes, self._backend)
            # The mirror images are as good as new photos, so earlier rounds alternate with them.
            mirrored = self._mirror and (rounds - number) % 2 == 0
            unseen, seen = (self._rng.permutation(np.flatnonzero(kind)) for kind in (held & last, ~held))
            found = self._search(forest, np.concatenate([unseen, seen]), mirrored)
            if last:
                threshold = self._threshold({n: candidates for n, candidates in found.items() if held[n]})
            if alarms := self._false_alarms(found, mirrored):
                others += self._cut(alarms)[0]
        return self._fit(objects, others), threshold

    def _cut(self, windows: Sequence[tuple[int, Floats, bool]]) -> tuple[_Pool, Integers]:
        """The windows (scene, box, mirrored), sorted by scene, and the order that sorts them."""
        numbers = np.array([number for number, _, _ in windows])
        order = np.argsort(numbers, kind="stable")
        by_scene = groupby((windows[index] for index in order), key=itemgetter(0))
        jobs = [
            (self._scenes[number].pixels, [Placement(*own[1:]) for own in group])
            for number, group in by_scene
        ]
        return _Pool(cut_windows(jobs, self._window, self._backend), numbers[order]), order

    def _object_pool(self) -> tuple[_Pool, Floats]:
        """Each object as the pyramid may meet it, a little off in place and size; and the correction."""
        numbers = np.concatenate([np.full(len(scene.boxes), n) for n, scene in enumerate(self._scenes)])
        boxes = np.concatenate([scene.boxes for scene in self._scenes])
        copies = 2 * int(np.clip(round(OBJECT_WINDOWS / 2 / len(boxes)), 1, MOST_COPIES // 2))
        rows = np.repeat(self._rng.permutation(len(boxes)), copies)[:MOST_OBJECT_WINDOWS]
        numbers, boxes, mirrored = numbers[rows], boxes[rows], self._mirror & (np.arange(len(rows)) % 2 == 1)
        growth, shape, *shift = self._rng.uniform(-0.5, 0.5, (4, len(rows), 1))
        size = sizes(self._as_windows(boxes)) * SCALE_STEP**growth * np.exp(SHAPE_JITTER * shape * (1, -1))
        middles = centres(boxes) + np.hstack(shift) * CELL * size / self._window
        corrections = np.hstack([(centres(boxes) - middles) / size, np.log(sizes(boxes) / size)])
        corrections[mirrored, 0] *= -1
        pool, order = self._cut(list(zip(numbers, around(middles, size), mirrored, strict=True)))
        return pool, corrections[order]

    def _as_windows(self, boxes: Floats) -> Floats:
        """Boxes of the same centres and areas, in the window's shape."""
        return around(centres(boxes), np.sqrt(areas(boxes) / np.prod(self._window))[:, None] * self._window)

    def _fit(self, objects: _Pool, others: _Pool) -> dict[str, np.ndarray]:
        kinds = self._patches(objects.windows, True), self._patches(others.windows, False)
        trees = grow_forest(joined(kinds), self._growth, self._rng, self._backend)
        windows = (objects + others).windows
        count, levels = len(windows.present), window_levels(windows, self._neutral)
        pieces = (windows.channels[rows] for rows in batches(count, WINDOWS_PER_CALL))
        reached = self._backend.map(window_leaves, pieces, self._backend.hold(trees))
        leaves, is_object = np.concatenate(list(reached))[:count], np.arange(count) < len(objects.scenes)

        def weigh(stage: tuple[int, Floats]) -> Weights:
            voting, cells = stage
            size = voting * 2**self._growth.depth
            return weigh_votes(leaves[:, :voting], size, windows.present, cells, is_object)

        # The scouts vote with their leaves alone.
        trees_in_all, no_levels = self._growth.trees, np.zeros((count, 1), np.float32)
        whole, scouts = host_map(weigh, [(trees_in_all, levels), (min(SCOUTS, trees_in_all), no_levels)])
        cell_weights = np.column_stack([whole.cell_weights, self._box_weights]).astype(np.float32)
        return trees._asdict() | {
            "stamps": whole.stamps,
            "unit": np.array(whole.unit),
            "cell_weights": cell_weights.reshape(*windows.present.shape[1:], -1, 5),
            "biases": np.array([whole.bias, *self._box_biases]),
            "neutral": self._neutral,
            "scout_stamps": scouts.stamps,
            "scout_unit": np.array(scouts.unit),
            "scout_bias": np.array(scouts.bias),
        }

    def _patches(self, windows: Windows, is_object: bool) -> Patches:
        on_box = windows.present[:, CONTEXT:-CONTEXT, CONTEXT:-CONTEXT]
        places = np.argwhere(on_box) + np.array([0, CONTEXT, CONTEXT])
        places = places[self._rng.permutation(len(places))[: 3 * self._growth.patches]]
        features = sliding_window_view(windows.channels, (CELL_PATCH, CELL_PATCH), axis=(1, 2))[*places.T]
        offsets = (places[:, 1:] - np.array(windows.present.shape[1:]) // 2).astype(np.int32) * is_object
        return Patches(features.reshape(len(places), -1), np.full(len(places), is_object), offsets)

    def _search(self, forest: Forest, numbers: Integers, mirrored: bool) -> dict[int, Candidates]:
        """The candidates in as many of these scenes as the budget allows. Small scenes go together."""
        scenes = [self._scenes[number] for number in numbers]
        jobs = [Job(scene.pixels[:, :: -1 if mirrored else 1], scene.sizes) for scene in scenes]
        cells = np.array([level_shapes(job.pixels, job.sizes).prod(axis=1).sum() for job in jobs])
        before = cells.cumsum() - cells
        group = before[before < SEARCHED_CELLS] // CELLS_AT_ONCE
        bounds = np.flatnonzero(np.diff(group, prepend=-1, append=-1))
        each = max(4 * ALARM_WINDOWS // max(bounds[-1], 1), 8)
        found = [c for start, stop in pairwise(bounds) for c in forest.candidates(jobs[start:stop], each)]
        return dict(zip(numbers.tolist(), found, strict=False))

    def _false_alarms(self, found: dict[int, Candidates], mirrored: bool) -> list[tuple[int, Floats, bool]]:
        alarms = []
        for number, (windows, _, scores) in found.items():
            scene = self._scenes[number]
            if mirrored:
                windows = windows[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (scene.pixels.shape[1], 0) * 2
            labelled = np.vstack([scene.boxes, self._as_windows(scene.boxes)])
            near = overlaps(windows, labelled).max(axis=1, initial=0)
            excused = intersections(windows, scene.ignored).max(axis=1, initial=0) / areas(windows)
            wrong = np.maximum(near, excused) < NEAR_MISS
            alarms += [(score, number, box) for score, box in zip(scores[wrong], windows[wrong], strict=True)]
        alarms.sort(key=lambda alarm: -alarm[0])
        return [(number, box, mirrored) for _, number, box in alarms[:ALARM_WINDOWS]]

    def _threshold(self, found: dict[int, Candidates]) -> float:
        scenes = [self._scenes[number] for number in found]
        if not any(len(scene.boxes) for scene in scenes):
            return USUAL_THRESHOLD
        results = [merge(c, scene.sizes.typical) for c, scene in zip(found.values(), scenes, strict=True)]
        hits, alarms = hits_and_alarms(scenes, results)
        # F1 has the last word only on a large sample, since a few objects put its peak anywhere.
        steady = halfway_threshold(hits, alarms, background=-1.0) - RETRAINING_DROP
        weights = ENOUGH_OBJECTS, len(hits)
        return float(np.average([steady, best_threshold(hits, alarms, blur=0.1)], weights=weights))
