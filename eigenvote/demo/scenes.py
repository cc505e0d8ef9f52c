"""Robots among clutter, partly hidden, with the truth about each.

>>> scene = draw_scene(np.random.default_rng(0), objects=2)
>>> scene.pixels.shape, scene.boxes.shape
((240, 320, 3), (2, 4))
"""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from eigenvote.demo.toys import ROBOT_SIZE, draw_robot, draw_toy
from eigenvote.errors import UsageError
from eigenvote.search import Range
from reference.arrays import Bytes, Floats

LABEL = "robot"
_PIXELS_PER_TOY = 2200
_MOST_DISTINCT_TOYS = 200


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: Bytes
    """(H, W, 3)."""
    boxes: Floats
    """(n, 4): each robot's frame, hidden parts included. A turned robot's box encloses its turned frame."""
    hidden: Floats
    """(n,): the fraction of each robot's pixels that something covers."""
    scales: Floats
    angles: Floats


def draw_crops(turns: int = 9, waves: int = 3) -> list[Bytes]:
    """`turns` × `waves` views of the robot, each (72, 56, 4); alpha is the mask."""
    return [
        np.asarray(draw_robot(turn, wave))
        for wave in np.linspace(0, 1, waves)
        for turn in (np.linspace(-1, 1, turns) if turns > 1 else [0.0])
    ]


def draw_scene(
    rng: np.random.Generator,
    size: tuple[int, int] = (320, 240),
    objects: int = 2,
    hidden: Range = (0.0, 0.4),
    scales: Range = (1.0, 1.0),
    angles: Range = (0.0, 0.0),
    clutter: float = 1.0,
) -> Scene:
    """A scene of `size` (width, height), in which each robot draws its values from the ranges.

    No two robots overlap, but the toy that hides one may also reach a neighbour: see `Scene.hidden`.
    """
    canvas = _floor(rng, size)
    count = round(clutter * size[0] * size[1] / _PIXELS_PER_TOY)
    toys = [draw_toy(rng, rng.uniform(22, 58)) for _ in range(min(count, _MOST_DISTINCT_TOYS))]
    for index in range(count):
        toy = toys[index % len(toys)]
        canvas.paste(toy, _corner(toy, rng.uniform((0, 0), size)), toy)

    wanted, scale, angle = (rng.uniform(*span, objects) for span in (hidden, scales, angles))
    robots = [draw_robot(rng.uniform(-1, 1), rng.uniform(), *pose) for pose in zip(scale, angle, strict=True)]
    boxes = _places(rng, size, robots)
    for robot, box in zip(robots, boxes, strict=True):
        canvas.paste(robot, box[:2], robot)

    covered = Image.new("L", size)
    for robot, box, fraction in zip(robots, boxes, wanted, strict=True):
        if fraction > 0:
            toy = draw_toy(rng, (0.55 + 0.8 * fraction) * max(robot.size), bulky=True)
            x, y = _slide_over(rng, robot, toy, fraction)
            canvas.paste(toy, (box[0] + x, box[1] + y), toy)
            covered.paste(255, (box[0] + x, box[1] + y), toy)
    fractions = [_covered_share(robot, covered.crop(box)) for robot, box in zip(robots, boxes, strict=True)]

    grain = rng.integers(-4, 5, (size[1], size[0], 3), np.int16)
    grain += np.asarray(canvas)
    pixels = grain.clip(0, 255, out=grain).astype(np.uint8)
    return Scene(pixels, np.array(boxes, float).reshape(-1, 4), np.array(fractions), scale, angle)


def write_crops(folder: Path, crops: Iterable[Bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index, crop in enumerate(crops):
        Image.fromarray(crop).save(folder / f"{index:02}.png")


def write_scenes(folder: Path, scenes: Iterable[Scene]) -> Path:
    """Write 00.jpg, 01.jpg, ... and their COCO file, annotations.json, whose path is returned."""
    folder.mkdir(parents=True, exist_ok=True)
    images: list[dict[str, object]] = []
    annotations: list[dict[str, object]] = []
    for index, scene in enumerate(scenes):
        picture, name = Image.fromarray(scene.pixels), f"{index:02}.jpg"
        picture.save(folder / name, quality=95, subsampling=0)
        images.append({"id": index + 1, "file_name": name, "width": picture.width, "height": picture.height})
        for x0, y0, x1, y1 in scene.boxes.tolist():
            box = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0), "iscrowd": 0}
            annotations.append({"id": len(annotations) + 1, "image_id": index + 1, "category_id": 1, **box})
    document = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": LABEL}]}
    path = folder / "annotations.json"
    path.write_text(json.dumps(document, indent=1), "utf-8")
    return path


def _floor(rng: np.random.Generator, size: tuple[int, int]) -> Image.Image:
    """Soft patches of a muted colour."""
    patches = (size[1] // 60 + 2, size[0] // 60 + 2)
    colour = rng.uniform(120, 190) + rng.uniform(-18, 18, 3)
    coarse = colour + rng.normal(0, 14, (*patches, 1)) + rng.normal(0, 4, (*patches, 3))
    return Image.fromarray(coarse.clip(0, 255).astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def _corner(picture: Image.Image, centre: np.ndarray) -> tuple[int, int]:
    return round(centre[0] - picture.width / 2), round(centre[1] - picture.height / 2)


def _places(
    rng: np.random.Generator, size: tuple[int, int], robots: list[Image.Image]
) -> list[tuple[int, int, int, int]]:
    """A box for each robot, each in its own cell of a grid."""
    finest = np.array(size) // np.max([robot.size for robot in robots] or [ROBOT_SIZE], axis=0)
    if finest.prod() < len(robots):
        raise UsageError(f"{len(robots)} robots do not fit in {size[0]}×{size[1]} pixels.")
    if not robots:
        return []
    grid = np.minimum(np.ceil(finest * math.sqrt(len(robots) / finest.prod())), finest).astype(int)
    cell, boxes = np.array(size) // grid, []
    for robot, place in zip(robots, rng.choice(grid.prod(), len(robots), replace=False), strict=True):
        row, column = divmod(place, grid[0])
        x, y = (cell * (column, row) + rng.integers(0, cell - robot.size + 1)).tolist()
        boxes.append((x, y, x + robot.width, y + robot.height))
    return boxes


def _covered_share(robot: Image.Image, cover: Image.Image) -> float:
    return float((np.asarray(cover)[np.asarray(robot.getchannel("A")) > 127] > 127).mean())


def _slide_over(
    rng: np.random.Generator, robot: Image.Image, toy: Image.Image, fraction: float
) -> tuple[int, int]:
    """Where, relative to the robot's corner, a toy pushed in from any side hides up to `fraction` of it."""
    heading = rng.uniform(0, 2 * math.pi)
    direction, middle = np.array([math.cos(heading), math.sin(heading)]), np.array(robot.size) / 2
    near, far, alpha = 0.0, float(max(robot.size) + max(toy.size)), toy.getchannel("A")
    while far - near > 0.5:
        distance = (near + far) / 2
        x, y = _corner(toy, middle + distance * direction)
        if _covered_share(robot, alpha.crop((-x, -y, robot.width - x, robot.height - y))) > fraction:
            near = distance
        else:
            far = distance
    return _corner(toy, middle + far * direction)
