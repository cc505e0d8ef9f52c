"""Learn an object detector from a few dozen examples, and find the object even when it is half hidden."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenvote.shadowing import refuse_hidden_packages

if TYPE_CHECKING:
    from eigenvote.api import load, train
    from eigenvote.data.dataset import Dataset
    from eigenvote.data.reading import read_dataset
    from eigenvote.detections import Detections
    from eigenvote.detector import Detector
    from eigenvote.errors import EigenvoteError, InputError, UsageError
    from eigenvote.evaluation.report import Report
    from eigenvote.evaluation.scoring import evaluate
    from eigenvote.images import read_image
    from eigenvote.objectness.api import load_objectness, propose, train_objectness

refuse_hidden_packages()

# Names load on first use, which keeps `eigenvote --help` quick.
_HOMES = {
    "Dataset": "data.dataset",
    "Detections": "detections",
    "Detector": "detector",
    "EigenvoteError": "errors",
    "InputError": "errors",
    "Report": "evaluation.report",
    "UsageError": "errors",
    "evaluate": "evaluation.scoring",
    "load": "api",
    "load_objectness": "objectness.api",
    "propose": "objectness.api",
    "read_dataset": "data.reading",
    "read_image": "images",
    "train": "api",
    "train_objectness": "objectness.api",
}
__all__ = [
    "Dataset",
    "Detections",
    "Detector",
    "EigenvoteError",
    "InputError",
    "Report",
    "UsageError",
    "evaluate",
    "load",
    "load_objectness",
    "propose",
    "read_dataset",
    "read_image",
    "train",
    "train_objectness",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eigenvote' has no attribute {name!r}")
    return getattr(import_module(f"eigenvote.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
