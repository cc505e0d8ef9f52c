"""Pictures with a transparent background: the robot to find, and the toys that get in its way."""

import math

import numpy as np
from PIL import Image, ImageDraw

ROBOT_SIZE = (56, 72)
"""Width and height of the robot at scale 1."""

_FINE = 4  # Pillow draws hard edges, so everything is drawn larger and reduced.
_INK, _STEEL, _TEAL, _DEEP, _CREAM = "#22303c", "#aab7c0", "#2fa7a0", "#1d6f70", "#f6efdc"
_RED, _AMBER = "#e2543f", "#f4b63f"
# The toys share the robot's colours, so that colour alone does not give it away.
_PAINTS = (_TEAL, _DEEP, _STEEL, _CREAM, _RED, _AMBER, "#5b7fc7", "#8d6bb0", "#7fa650", "#b9825a")


class _Sheet:
    """Shapes with an ink outline, in pixels of the finished picture at scale 1."""

    def __init__(self, width: float, height: float, scale: float = 1.0) -> None:
        self.unit = _FINE * scale
        size = (max(round(width * scale), 1) * _FINE, max(round(height * scale), 1) * _FINE)
        self.picture = Image.new("RGBA", size)
        self.pen = ImageDraw.Draw(self.picture)
        self.ink = max(round(0.8 * self.unit), 1)

    def _fine(self, *values: float) -> list[float]:
        return [value * self.unit for value in values]

    def slab(self, x: float, y: float, width: float, height: float, paint: str, corner: float = 2) -> None:
        box = self._fine(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        self.pen.rounded_rectangle(box, int(corner * self.unit), paint, _INK, self.ink)

    def disc(self, x: float, y: float, radius: float, paint: str) -> None:
        self.pen.ellipse(self._fine(x - radius, y - radius, x + radius, y + radius), paint, _INK, self.ink)

    def rod(self, *points: float, width: float, paint: str = _INK) -> None:
        self.pen.line(self._fine(*points), paint, max(round(width * self.unit), 1), joint="curve")

    def polygon(self, x: np.ndarray, y: np.ndarray, paint: str) -> None:
        corners = self._fine(*np.column_stack([x, y]).ravel().tolist())
        self.pen.polygon(corners, paint)
        self.pen.line(corners + corners[:2], _INK, self.ink)

    def finish(self, angle: float = 0.0) -> Image.Image:
        """Reduced, turned counter-clockwise, and lit from the upper left."""
        picture = self.picture.reduce(_FINE // 2).rotate(angle, Image.Resampling.BILINEAR, expand=True)
        pixels = np.array(picture.reduce(2), np.float32)
        height, width = pixels.shape[:2]
        light = np.linspace(1.12, 0.92, height)[:, None] + np.linspace(0.06, -0.1, width)
        pixels[..., :3] *= light[..., None]
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def draw_robot(turn: float = 0.0, wave: float = 0.0, scale: float = 1.0, angle: float = 0.0) -> Image.Image:
    """The robot as RGBA. `turn` (-1 to 1) faces it left or right; `wave` (0 to 1) lifts its arms."""
    sheet = _Sheet(*ROBOT_SIZE, scale)
    middle = ROBOT_SIZE[0] / 2
    front, narrow = middle + 4 * turn, 1 - 0.18 * turn**2
    for side in (-1, 1):
        hip, shoulder = middle + 7.5 * side * narrow, middle + 14 * side
        sheet.slab(hip, 62, 7, 12, _STEEL, 1)
        sheet.slab(hip + side + 2 * turn, 68.5, 13, 6, _RED, 2.5)
        hand = (middle + 23.5 * side, 53 - 15 * wave)
        arm = (shoulder, 38, middle + 21 * side, 44 - 2 * wave, *hand)
        sheet.rod(*arm, width=5.5)
        sheet.rod(*arm, width=3.8, paint=_STEEL)
        sheet.disc(*hand, 4, _AMBER)
        sheet.slab(middle + 17 * side - 1.5 * turn, 20, 6, 10, _RED)
    sheet.rod(middle, 10, middle - 2 * turn, 4, width=1.6)
    sheet.disc(middle - 2 * turn, 3.5, 3, _RED)
    sheet.slab(middle, 32, 12, 6, _STEEL, 1)
    sheet.slab(middle, 46, 32, 26, _TEAL, 5)
    sheet.slab(front, 43.5, 20 * narrow, 13, _CREAM)
    pulse = ((-8, 44), (-4, 44), (-2, 40), (1, 48), (3, 44), (8, 44))
    sheet.rod(*(value for x, y in pulse for value in (front + x * narrow, y)), width=1.3, paint=_RED)
    for place, paint in zip((-7, 0, 7), (_AMBER, _RED, _CREAM), strict=True):
        sheet.disc(front + place * narrow, 54, 2.4, paint)
    sheet.slab(middle, 20, 32, 22, _TEAL, 6)
    for side in (-1, 1):
        eye = front + 7 * side * narrow
        sheet.disc(eye, 17.5, 5.2, _CREAM)
        sheet.disc(eye + 2 * turn, 17.8, 2.2, _INK)
    sheet.slab(front, 26.3, 14 * narrow, 4, _AMBER, 1.5)
    return sheet.finish(angle)


def _block(sheet: _Sheet, rng: np.random.Generator, paint: str, trim: str) -> None:
    height = rng.uniform(20, 32)
    sheet.slab(20, 20, 38, height, paint, 4)
    for x in (11, 29):
        sheet.disc(x, 20, height / 5, trim)


def _ball(sheet: _Sheet, rng: np.random.Generator, paint: str, trim: str) -> None:
    sheet.disc(20, 20, 18, paint)
    turn = np.linspace(0, 2 * math.pi, 10, endpoint=False)
    reach = np.tile([14, rng.uniform(5, 8)], 5)
    sheet.polygon(20 + reach * np.cos(turn), 20 + reach * np.sin(turn), trim)


def _gear(sheet: _Sheet, rng: np.random.Generator, paint: str, trim: str) -> None:
    teeth = int(rng.integers(7, 12))
    turn = np.linspace(0, 2 * math.pi, 4 * teeth, endpoint=False)
    reach = np.tile([19, 19, 14.5, 14.5], teeth)
    sheet.polygon(20 + reach * np.cos(turn), 20 + reach * np.sin(turn), paint)
    sheet.disc(20, 20, 8, trim)
    sheet.disc(20, 20, 3, _INK)


def _pencil(sheet: _Sheet, rng: np.random.Generator, paint: str, trim: str) -> None:
    sheet.polygon(np.array([32, 39.5, 32]), np.array([17, 20, 23]), _CREAM)
    sheet.slab(17, 20, 31, 6.5, paint, 1)
    sheet.slab(4, 20, 6, 6.5, trim, 1)


def _card(sheet: _Sheet, rng: np.random.Generator, paint: str, trim: str) -> None:
    sheet.slab(20, 20, 38, 30, paint, 3)
    for x in np.linspace(7, 33, int(rng.integers(3, 7))):
        sheet.rod(x, 9, x, 31, width=2.2, paint=trim)


def draw_toy(rng: np.random.Generator, side: float, bulky: bool = False) -> Image.Image:
    """A random toy as RGBA, about `side` pixels across. A `bulky` one can hide most of what is that size."""
    shapes = (_ball, _gear, _card) if bulky else (_ball, _gear, _card, _block, _pencil)
    paint, trim = rng.choice(len(_PAINTS), 2, replace=False)
    sheet = _Sheet(40, 40, side / 40)
    sheet.ink = _FINE * 3 // 4
    shapes[rng.integers(len(shapes))](sheet, rng, _PAINTS[paint], _PAINTS[trim])
    return sheet.finish(rng.uniform(0, 360))
