"""The `eigenvote` command. Its modules import NumPy and all that is heavy only once a command runs."""

import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from io import TextIOWrapper
from typing import Annotated, Any

import typer

from eigenvote.cli import check, demo, detect, evaluate, info, propose, train, verify
from eigenvote.cli.display import progress_display, say
from eigenvote.errors import EigenvoteError, UsageError

# Help is plain text: loading Rich's renderer would double the wait for it.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _module in (demo, train, detect, propose, evaluate, check, verify, info):
    app.command(_module.__name__.rpartition(".")[2])(_module.command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"eigenvote {version('eigenvote')}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Learn an object detector from a few dozen examples, and find the object even when it is half hidden."""
    # Flushed while Typer still watches for a closed pipe.
    context.call_on_close(sys.stdout.flush)
    if not quiet:
        context.with_resource(progress_display())


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    logging.getLogger("eigenvote").addHandler(handler := _WarningLines())
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, prog_name="eigenvote")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (EigenvoteError, OSError) as error:
        say(f"error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        say("error: out of memory. Use smaller images, or a narrower range of scales.")
        return 1
    finally:
        logging.getLogger("eigenvote").removeHandler(handler)
    return 0


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # A polite kill ends a batch as Ctrl-C does, with its results kept.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # JAX makes so many lasting objects that collecting among them, also at exit, is a tenth of a short run.
    gc.set_threshold(50_000)
    status = run()
    gc.freeze()
    # Threads may still be finishing an image; a signal from here on just ends the process.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    if status:
        # Output that could not be written would be tried again at exit, with a second complaint.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(status)


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    say(f"warning: {message}")


class _WarningLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _show_warning(record.getMessage())
