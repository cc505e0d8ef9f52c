"""Several processes under `jax.distributed`, each with its own share of the images."""

from collections.abc import Sequence
from typing import TypeVar

from eigenvote.errors import UsageError

T = TypeVar("T")

_WEEK = 7 * 24 * 3600


def join_cluster(coordinator: str, processes: int, process: int) -> None:
    """Wait until all `processes` have joined. Process 0 listens at `coordinator`, and on no other address."""
    import jax

    if not 0 <= process < processes:
        raise UsageError(f"the process must be numbered from 0 to {processes - 1}, not {process}.")
    if not coordinator.rpartition(":")[2].isdigit():
        raise UsageError(f"the coordinator must be HOST:PORT, not {coordinator!r}.")
    # Processes wait for each other at exit, and one share may take much longer than another.
    jax.distributed.initialize(
        coordinator, processes, process, coordinator_bind_address=coordinator, shutdown_timeout_seconds=_WEEK
    )


def own_share(items: Sequence[T]) -> Sequence[T]:
    """This process's share of a list that every process has in the same order.

    All of it, outside a cluster.
    """
    import jax

    return items[jax.process_index() :: jax.process_count()]
