"""What people read: tables on standard output; messages and progress on standard error."""

import sys
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from eigenvote.progress import showing
from eigenvote.text import printable

_SECONDS_BETWEEN_LINES = 5


def say(message: object) -> None:
    print(printable(message), file=sys.stderr)


def print_line(text: object = "") -> None:
    print(printable(text), flush=True)


def print_table(
    headers: Sequence[str] | None, rows: Iterable[Sequence[object]], text_columns: int = 1
) -> None:
    """The first `text_columns` go left and the others right. No cell is cut, wrapped or read as markup."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[Text(printable(cell)) for cell in row] for row in rows]
    table = Table(box=None, pad_edge=False, show_header=headers is not None)
    for index, header in enumerate(headers or [""] * len(cells[0])):
        table.add_column(Text(header), justify="left" if index < text_columns else "right")
    for row in cells:
        table.add_row(*row)
    console = Console(width=1_000_000, height=25)
    with console.capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()), flush=True)


def progress_display() -> AbstractContextManager[None]:
    """Bars on a terminal. A log gets a line now and then, and nothing for short work."""
    return _bars() if sys.stderr.isatty() else showing(_lines)


def _lines(steps: Collection[Any], description: str) -> Iterator[Any]:
    last = time.monotonic()
    for done, step in enumerate(steps):
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            say(f"{description}: {done:,} of {len(steps):,}")
            last = time.monotonic()
        yield step


@contextmanager
def _bars() -> Iterator[None]:
    @cache
    def bars() -> Any:
        from rich import console, progress

        return progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )

    def display(steps: Collection[Any], description: str) -> Iterator[Any]:
        task = bars().add_task(printable(description), total=len(steps))
        bars().start()
        try:
            for step in steps:
                yield step
                bars().advance(task)
        finally:
            bars().remove_task(task)
            if not bars().tasks:
                bars().stop()

    try:
        with showing(display):
            yield
    finally:
        # After an error a bar may still be up, with the cursor hidden.
        if bars.cache_info().currsize and bars().tasks:
            bars().stop()
