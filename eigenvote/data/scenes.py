"""The training photos, in memory at no more than the resolution that a forest can use."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from eigenvote.boxes import areas, around, intersections
from eigenvote.clutter import draw_clutter
from eigenvote.data.examples import Examples, Photo
from eigenvote.progress import track
from eigenvote.resampling import has_colour, resize, to_grey, to_rgb
from eigenvote.sizes import Sizes
from eigenvote.windows import cut
from reference.arrays import Bytes, Flags, Floats

MOST_BACKGROUND_PIXELS = 100_000_000
ENOUGH_BACKGROUND = 100
"""In windows. A set with less gets made-up clutter too."""
DETAIL = 1.25
"""How much finer than the window the smallest object is kept."""


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: Bytes
    """(H, W, 3), or (H, W) in every scene if no object has colour."""
    boxes: Floats
    ignored: Floats
    sizes: Sizes
    """The sizes to search, in this scene's pixels."""

    def is_background(self, boxes: Floats, share: float = 0.2) -> Flags:
        """Whether less than `share` of each box lies on any object."""
        labelled = np.concatenate([self.boxes, self.ignored])
        return intersections(boxes, labelled).max(axis=1, initial=0) < share * areas(boxes)


def load_scenes(examples: Examples, sizes: Sizes, rng: np.random.Generator) -> list[Scene]:
    """Every photo with an object, then background photos in random order until there is plenty."""
    empty = [photo for photo in examples.photos if not len(photo.boxes)]
    photos = [photo for photo in examples.photos if len(photo.boxes)]
    photos += [empty[index] for index in rng.permutation(len(empty))]
    scenes, spare = [], 0.0
    with ThreadPoolExecutor(2) as threads:
        jobs = [
            threads.submit(_load, *job, sizes, examples.cropped)
            for job in zip(photos, rng.spawn(len(photos)), strict=True)
        ]
        for photo, job in zip(photos, track(jobs, "Reading photos"), strict=True):
            if not len(photo.boxes) and spare > MOST_BACKGROUND_PIXELS:
                threads.shutdown(cancel_futures=True)
                break
            scenes.append(job.result())
            spare += 0 if len(photo.boxes) else math.prod(scenes[-1].pixels.shape[:2])
    # Room between objects can add up to plenty, and still hold no whole window.
    clear = len(background_boxes(scenes, ENOUGH_BACKGROUND, rng))
    if min(sum(map(_background_windows, scenes)), 2 * clear) < ENOUGH_BACKGROUND:
        width, height = sizes.window
        own = Sizes(np.array(sizes.window, float), sizes.window, (1.0, 1.5))
        none = np.empty((0, 4))
        scenes += [Scene(draw_clutter(rng, 4 * width, 4 * height), none, none, own) for _ in range(20)]
    # Colour in the background alone would teach that whatever is grey is an object.
    convert = to_rgb if any(len(scene.boxes) and scene.pixels.ndim == 3 for scene in scenes) else to_grey
    return [replace(scene, pixels=convert(scene.pixels)) for scene in scenes]


def background_boxes(
    scenes: Sequence[Scene], count: int, rng: np.random.Generator
) -> list[tuple[Scene, Floats]]:
    """About `count` boxes of the searched sizes, off the objects."""
    found = []
    chances = np.sqrt([_background_windows(scene) + 0.01 for scene in scenes])
    for scene, tries in zip(scenes, rng.multinomial(4 * count, chances / chances.sum()), strict=True):
        frame = np.array(scene.pixels.shape[1::-1])
        low, high = np.log(scene.sizes.scales)
        size = np.exp(rng.uniform(low, high, (tries, 1))) * scene.sizes.typical
        size *= (frame / size).min(axis=1, keepdims=True).clip(max=1)
        boxes = around(size / 2 + rng.random((tries, 2)) * (frame - size), size)
        found += [(scene, box) for box in boxes[scene.is_background(boxes)]]
    return [found[index] for index in rng.permutation(len(found))[:count]]


def cut_with_margin(pixels: Bytes, box: Floats, window: tuple[int, int], margin: int) -> Bytes:
    """`box` at the window's size, with `margin` more pixels of its surroundings on each side."""
    reach = margin * (box[2:] - box[:2]) / window
    return cut(pixels, box + np.concatenate([-reach, reach]), window[0] + 2 * margin, window[1] + 2 * margin)


def _background_windows(scene: Scene) -> float:
    taken = areas(scene.boxes).sum() + areas(scene.ignored).sum()
    return max(math.prod(scene.pixels.shape[:2]) - taken, 0) / (
        scene.sizes.typical.prod() * scene.sizes.scales[0] ** 2
    )


def _load(photo: Photo, rng: np.random.Generator, sizes: Sizes, cropped: bool) -> Scene:
    pixels = photo.load()
    frame = np.array(pixels.shape[1::-1])
    zoom = min(DETAIL * sizes.zoom(sizes.scales[0]).max(), 1)
    size = np.maximum(frame * zoom, 1).round().astype(int)
    factor = np.tile(size / frame, 2)
    small, boxes = resize(pixels, *size), photo.boxes * factor
    small = small if has_colour(small) else to_grey(small)
    if cropped and len(boxes) and (mask := photo.mask(0)) is not None:
        # What lies under a crop's transparent pixels is no evidence, so clutter takes its place.
        backdrop = draw_clutter(rng, *(2 * size))
        backdrop = backdrop if small.ndim == 3 else to_grey(backdrop).copy()
        x, y = size // 2
        alpha = resize(mask * np.uint8(255), *size).reshape(*size[::-1], *[1] * (small.ndim - 2)) / 255
        place = backdrop[y : y + size[1], x : x + size[0]]
        place[:] = (alpha * small + (1 - alpha) * place).round()
        small, boxes = backdrop, boxes + np.array([x, y, x, y])
    return Scene(
        small, boxes, photo.ignored * factor, Sizes(sizes.typical * zoom, sizes.window, sizes.scales)
    )
