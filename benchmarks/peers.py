"""OpenCV's and dlib's detectors, as functions from an image to `Detections`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from eigenvote import Detections
from eigenvote.boxes import areas, around, centres, row_overlaps, sizes
from eigenvote.windows import typical_size


def best_boxes(middles, size, scores):
    """The best 100 that do not overlap. A peer's matches come in dense clusters, which this loop suits."""
    order = np.argsort(-scores)
    boxes, kept = around(middles, np.array(size, float)), []
    while len(order) and len(kept) < 100:
        kept.append(order[0])
        order = order[row_overlaps(boxes[order[0]], boxes[order]) <= 0.3]
    return Detections(boxes[kept], scores[kept].astype(float))


def template_matcher(templates):
    """Normalised correlation with each (image, mask or None); all are of one size."""
    size = np.array(templates[0][0].shape[1::-1])

    def detect(image):
        best = np.full(np.array(image.shape[:2]) - size[::-1] + 1, -1, np.float32)
        for template, mask in templates:
            response = cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED, mask=mask)
            # A flat window divides by zero.
            np.maximum(best, response, out=best, where=np.abs(response) < 1.001)
        peaks = np.argwhere(best >= cv2.dilate(best, None, iterations=4))
        return best_boxes(peaks[:, ::-1] + size / 2, size, best[*peaks.T])

    return detect


def line_matcher(templates, size):
    """Hinterstoisser et al.'s LINE-2D, with each (grey image, mask)."""
    matcher, to_middle = cv2.linemod.getDefaultLINE(), np.zeros((len(templates) + 1, 2))
    for template, mask in templates:  # One with too few edges gets the number −1, and the spare row.
        framed = np.dstack([np.pad(template, 8)] * 3)
        number, (x, y, *_) = matcher.addTemplate([framed], "part", 255 * np.pad(mask, 8))
        to_middle[number] = np.array(framed.shape[1::-1]) / 2 - (x, y)

    def detect(image):
        # Its two pyramid levels need sides that 5 and 16 divide.
        image = np.pad(image, [(0, -side % 80) for side in image.shape], "edge")
        matches = matcher.match([np.dstack([image] * 3)], 60)[0][:2000]
        rows = np.array([(m.x, m.y, m.template_id, m.similarity) for m in matches]).reshape(-1, 4)
        return best_boxes(rows[:, :2] + to_middle[rows[:, 2].astype(int)], size, rows[:, 3])

    return detect


def train_dlib(images, boxes):
    """dlib's HOG trainer with C = 5 and mirroring.

    It needs boxes of one shape and about 80 pixels, so they get the median shape, and the photos are enlarged
    (twofold at most) or reduced until the small boxes are 92 pixels. A border lets it find objects at the
    frame.
    """
    import dlib

    every, border = np.concatenate(boxes), 40
    shape = typical_size(every) / np.sqrt(typical_size(every).prod())
    zoom = min(92 / np.sqrt(np.quantile(areas(every), 0.05)), 2)

    def fitted(image):
        method = cv2.INTER_LINEAR if zoom > 1 else cv2.INTER_AREA
        resized = cv2.resize(image, None, None, zoom, zoom, method)
        return cv2.copyMakeBorder(resized, border, border, border, border, cv2.BORDER_REPLICATE)

    def regular(own):
        own = around(centres(own), np.sqrt(areas(own))[:, None] * shape) * zoom + border
        return [dlib.rectangle(*box) for box in own[sizes(own).prod(axis=1) > 70**2].astype(int).tolist()]

    options = dlib.simple_object_detector_training_options()
    options.add_left_right_image_flips, options.C = True, 5
    options.num_threads, options.upsample_limit = os.cpu_count(), 0
    with TemporaryDirectory() as folder:
        # Only the detector that is read back from a file reports its scores.
        path = str(Path(folder, "detector.svm"))
        dlib.train_simple_object_detector(list(map(fitted, images)), list(map(regular, boxes)), options).save(
            path
        )
        detector = dlib.fhog_object_detector(path)

    def detect(image):
        rectangles, scores, _ = detector.run(fitted(image), 0, -1)
        corners = [[r.left(), r.top(), r.left() + r.width(), r.top() + r.height()] for r in rectangles]
        return Detections((np.reshape(corners, (-1, 4)) - border) / zoom, np.array(scores))

    return detect
