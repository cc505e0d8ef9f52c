"""From a path to a dataset: which format it is, and where its images are."""

from os import PathLike

from eigenvote.data.dataset import Dataset

FORMATS = ("coco", "crops", "cvat", "dlib", "labelme", "voc", "yolo")


def read_dataset(
    path: str | PathLike[str],
    images: str | PathLike[str] | None = None,
    format: str | None = None,
    split: str | None = None,
) -> Dataset:
    raise NotImplementedError
