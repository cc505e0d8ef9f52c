"""Long work reports through `track`; whoever wants to show it installs a display with `showing`."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Display = Callable[[Collection[Any], str], Iterable[Any]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def track(steps: Collection[T], description: str) -> Iterable[T]:
    display = _display.get()
    return steps if display is None else display(steps, description)


@contextmanager
def showing(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
