"""Boxes on an image, at its own size. Pillow draws them, which is quick enough for every photo of a batch."""

from PIL import Image, ImageDraw, ImageFont

from eigenvote.detections import Detections
from eigenvote.images import ImageLike, as_pixels
from eigenvote.plots.canvas import FOUND, TRUTH
from reference.arrays import Floats


def draw_boxes(image: ImageLike, found: Detections, truth: Floats | None = None) -> Image.Image:
    """A copy of `image` with the detections and their scores in pink, and any true boxes in yellow."""
    picture = Image.fromarray(as_pixels(image)).convert("RGB")
    pen = ImageDraw.Draw(picture)
    line = max(round(min(picture.size) / 400), 2)
    font = ImageFont.load_default(5 * line + 1)

    def frame(box: Floats, colour: str, width: int) -> tuple[int, int]:
        x0, y0, x1, y1 = map(round, box.tolist())
        pen.rectangle((x0, y0, max(x1 - 1, x0), max(y1 - 1, y0)), outline=colour, width=width)
        return x0, y0

    for box in () if truth is None else truth:
        frame(box, TRUTH, line // 2)
    # The best is drawn last, on top.
    for box, score in zip(found.boxes[::-1], found.scores[::-1], strict=True):
        x, y = frame(box, FOUND, line)
        text = f"{score:.3g}"
        width, height = (side + 2 * line for side in font.getbbox(text)[2:])
        x, y = max(min(x, picture.width - int(width)), 0), max(y - int(height) + 1, 0)
        pen.rectangle((x, y, x + width - 1, y + height - 1), FOUND)
        pen.text((x + line, y + line // 2), text, "white", font)
    return picture
