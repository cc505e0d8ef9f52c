"""Small datasets in every format, each with the same two objects in one 40×30 photo."""

import json

import numpy as np
import pytest
from PIL import Image

VOC = """<?xml version="1.0"?>
<annotation><filename>a.png</filename><size><width>40</width><height>30</height></size>
<object><name>cat</name><bndbox><xmin>5</xmin><ymin>4</ymin><xmax>20</xmax><ymax>15</ymax></bndbox></object>
<object><name>dög</name><bndbox><xmin>21</xmin><ymin>7</ymin><xmax>36</xmax><ymax>27</ymax></bndbox></object>
</annotation>
"""
CVAT = """<?xml version="1.0" encoding="utf-8"?>
<annotations><image id="0" name="a.png" width="40" height="30">
<box label="cat" xtl="4" ytl="3" xbr="20" ybr="15"/>
<polygon label="dög" points="20,6;36,6;36,27"/>
</image></annotations>
"""
DLIB = """<?xml version="1.0"?>
<dataset><images><image file="a.png">
<box left="4" top="3" width="16" height="12"><label>cat</label></box>
<box left="20" top="6" width="16" height="21"><label>dög</label><part name="eye" x="22" y="9"/></box>
</image></images></dataset>
"""
COCO = {
    "images": [{"id": 1, "file_name": "a.png", "width": 40, "height": 30}],
    "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dög"}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "bbox": [4, 3, 16, 12]},
        {"image_id": 1, "category_id": 2, "bbox": [20, 6, 16, 21], "segmentation": [[20, 6, 36, 6, 36, 27]]},
    ],
}
LABELME = {
    "imagePath": "a.png",
    "imageWidth": 40,
    "imageHeight": 30,
    "shapes": [
        {"label": "cat", "shape_type": "rectangle", "points": [[4, 3], [20, 15]]},
        {"label": "dög", "shape_type": "polygon", "points": [[20, 6], [36, 6], [36, 27]]},
    ],
}
FILES = {
    "voc": {"a.xml": VOC},
    "cvat": {"annotations.xml": CVAT},
    "dlib": {"training.xml": DLIB},
    "coco": {"annotations.json": json.dumps(COCO, indent=1)},
    "labelme": {"a.json": json.dumps(LABELME, indent=1)},
    "yolo": {"a.txt": "0 0.3 0.3 0.4 0.4\n1 0.7 0.55 0.4 0.7\n", "data.yaml": "names:\n  0: cat\n  1: dög\n"},
}


@pytest.fixture(scope="session")
def photo():
    pixels = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def clean():
    """By format, the texts of the annotation files."""
    return FILES


@pytest.fixture
def write(tmp_path, photo):
    """Write files by name: text, bytes, JSON, an array as an image, or None for the photo."""

    def write_files(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None or isinstance(content, np.ndarray):
                Image.fromarray(photo if content is None else content).save(path)
            else:
                text = json.dumps(content) if isinstance(content, dict | list) else content
                path.write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path

    return write_files
