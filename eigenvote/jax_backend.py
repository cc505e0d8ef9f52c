"""Runs the JAX twin of a reference kernel: on threads for one CPU device, else in sharded batches."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from eigenvote.threads import THREADS, groups, ordered_map
from jaxcore.lookup import twin_of

P = ParamSpec("P")
R = TypeVar("R")

PIECES_PER_ACCELERATOR = 8


@cache
def _batched(kernel: Callable[..., Any], settings: tuple[tuple[str, Any], ...]) -> Callable[..., Any]:
    twin = partial(twin_of(kernel), **dict(settings))
    return jax.jit(jax.vmap(lambda piece, shared: twin(piece, *shared), in_axes=(0, None)))


class JaxBackend:
    name = "jax"

    def __init__(self) -> None:
        devices = jax.local_devices()
        self._mesh = Mesh(np.array(devices), ("pieces",))
        self.batch = len(devices) * (1 if devices[0].platform == "cpu" else PIECES_PER_ACCELERATOR)
        self._pool = ThreadPoolExecutor(THREADS, "eigenvote-kernel")

    def run(self, kernel: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        return jax.tree.map(np.asarray, twin_of(kernel)(*args, **kwargs))

    def map(
        self, kernel: Callable[..., R], pieces: Iterable[Any], *shared: Any, **settings: Any
    ) -> Iterator[R]:
        if self.batch == 1:
            return ordered_map(
                self._pool, lambda piece: self.run(kernel, piece, *shared, **settings), pieces, 2 * THREADS
            )
        sharded = partial(self._run_sharded, _batched(kernel, tuple(settings.items())), self.hold(shared))
        results = ordered_map(self._pool, sharded, groups(pieces, self.batch), 2)
        return (result for batch in results for result in batch)

    def hold(self, record: R) -> R:
        if self._mesh.size == 1:
            return jax.device_put(record)
        return jax.device_put(record, NamedSharding(self._mesh, PartitionSpec()))

    def _run_sharded(self, batched: Callable[..., Any], shared: Any, pieces: list[Any]) -> list[Any]:
        # A short batch is filled up with its last piece, so that there is one shape to compile.
        filled = pieces + pieces[-1:] * (self.batch - len(pieces))
        stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *filled)
        spread = jax.device_put(stacked, NamedSharding(self._mesh, PartitionSpec("pieces")))
        leaves, structure = jax.tree.flatten(jax.device_get(batched(spread, shared)))
        return [
            jax.tree.unflatten(structure, [leaf[index] for leaf in leaves]) for index in range(len(pieces))
        ]
