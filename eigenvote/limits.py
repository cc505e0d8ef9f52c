"""The stated limits. Each sits above real use, and input past one is refused before it is decoded."""

MAX_PIXELS = 160_000_000
"""In one image. Below the size at which Pillow itself refuses a file."""

MAX_ANNOTATION_BYTES = 1 << 30
"""In one annotation file. COCO's own training set takes under half of it."""

MAX_MODEL_BYTES = 1 << 29
"""In all the arrays of one model, unpacked."""

MAX_MODEL_ARRAYS = 1000

MAX_METADATA_BYTES = 1 << 20
"""In the JSON header of one model."""
