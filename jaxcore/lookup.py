"""From a reference function to its twin."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any


@cache
def twin_of(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """The function in `jaxcore` with the module path and the name that `kernel` has in `reference`."""
    module = import_module(kernel.__module__.replace("reference", "jaxcore", 1))
    return getattr(module, kernel.__name__)
