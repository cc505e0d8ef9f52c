"""Work on threads, in order and in bounded memory. Pillow and XLA both release the interpreter."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

THREADS = min(os.cpu_count() or 1, 8)


@cache
def _host_pool() -> Executor:
    return ThreadPoolExecutor(THREADS, "eigenvote-host")


def host_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on shared threads, for work that does not itself call `host_map`."""
    return _host_pool().map(function, items)


def ordered_map(pool: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """`map`, with at most `ahead` items in flight. `Executor.map` would draw all of them at once."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) == 1:
        # Handing one item to a thread would only add the wait for that thread to wake.
        yield function(first[0])
        return
    pending: deque[Future[R]] = deque()
    for item in chain(first, remaining):
        pending.append(pool.submit(function, item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def groups(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while group := list(islice(remaining, size)):
        yield group
