"""Runs the JAX twin of a reference kernel."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import Any, ParamSpec, TypeVar

import jax

P = ParamSpec("P")
R = TypeVar("R")


@cache
def _twin(kernel: Callable[..., Any]) -> Callable[..., Any]:
    module = import_module(kernel.__module__.replace("reference", "jaxcore", 1))
    return getattr(module, kernel.__name__)


class JaxBackend:
    name = "jax"

    def run(self, kernel: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        return jax.device_get(_twin(kernel)(*args, **kwargs))

    def map(
        self, kernel: Callable[..., R], pieces: Iterable[Any], *shared: Any, **settings: Any
    ) -> Iterator[R]:
        return (self.run(kernel, piece, *shared, **settings) for piece in pieces)

    def hold(self, record: R) -> R:
        return jax.device_put(record)
