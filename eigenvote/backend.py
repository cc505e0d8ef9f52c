"""The one door to the kernels. Callers name a reference function; the backend runs it or its twin."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, ParamSpec, Protocol, TypeVar

from eigenvote.errors import UsageError

P = ParamSpec("P")
R = TypeVar("R")


class Backend(Protocol):
    """NumPy arrays go in and come out. Keyword arguments are settings that fix shapes or code paths."""

    name: str
    batch: int
    """How many pieces `map` works on at once."""

    def run(self, kernel: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """One call of `kernel`."""

    def map(
        self, kernel: Callable[..., R], pieces: Iterable[Any], *shared: Any, **settings: Any
    ) -> Iterator[R]:
        """`kernel(piece, *shared, **settings)` for pieces of one shape, in order and in bounded memory."""

    def hold(self, record: R) -> R:
        """Keep a model's arrays where the kernels run. The result is only for passing to them."""


class NumpyBackend:
    name = "numpy"
    batch = 1

    def run(self, kernel: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        return kernel(*args, **kwargs)

    def map(
        self, kernel: Callable[..., R], pieces: Iterable[Any], *shared: Any, **settings: Any
    ) -> Iterator[R]:
        return (kernel(piece, *shared, **settings) for piece in pieces)

    def hold(self, record: R) -> R:
        return record


@cache
def get_backend(name: str) -> Backend:
    if name == "numpy":
        return NumpyBackend()
    if name == "jax":
        from eigenvote.jax_backend import JaxBackend

        return JaxBackend()
    raise UsageError(f"backend must be 'jax' or 'numpy', not {name!r}.")
