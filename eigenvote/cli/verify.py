from typing import Annotated

import typer
from typer import Option

from eigenvote.cli.display import print_line, print_table
from eigenvote.progress import track
from eigenvote.text import counted


def command(
    examples: Annotated[
        int | None, Option(metavar="N", min=1, help="Inputs to draw for each check. More take longer.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Another seed draws other inputs.")] = 0,
) -> None:
    """Check the kernels against the reference, on this device."""
    # No compilation cache here: the point is to test what this machine compiles today.
    import jax

    from conformance.verify import CHECKS, verify

    device = jax.devices()[0]
    print_line(f"Device: {device.device_kind} ({device.platform}), jax {jax.__version__}")
    running = verify(seed=seed) if examples is None else verify(examples, seed)
    results = [result for _, result in zip(track(CHECKS, "Verifying"), running, strict=True)]
    print_table(
        ["equation", "check", "kind", "worst error", "tolerance", "result"],
        (
            [
                r.equation,
                r.name,
                r.kind,
                f"{r.error:.1e}",
                f"{r.tolerance:.1e}",
                "ok" if r.passed else "FAILED",
            ]
            for r in results
        ),
        text_columns=3,
    )
    for result in results:
        if result.fault:
            print_line(f"{result.name} could not run: {result.fault}")
    failed = sum(not result.passed for result in results)
    print_line(f"{counted(len(results), 'check')}, {failed} failed.")
    raise typer.Exit(1 if failed else 0)
