import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from eigenvote.cli import options
from eigenvote.cli.compilation_cache import use_compilation_cache
from eigenvote.cli.display import print_line, print_table, say


def command(
    out: Annotated[
        Path, Option("--out", "-o", metavar="DIR", help="A new or empty folder, or that of an earlier demo.")
    ] = Path("eigenvote-demo"),
    seed: Annotated[int, Option(min=0, help="Another seed draws other scenes.")] = 0,
    backend: options.Backend = "jax",
) -> None:
    """Draw some scenes, train both methods, and find the robots."""
    use_compilation_cache(backend)
    from eigenvote.demo.tour import draw_inputs, picture_results, train_on
    from eigenvote.evaluation.scoring import evaluate

    scenes = draw_inputs(out, seed)
    rows = []
    for method in ("eigenspace", "hough"):
        say(f"Training the {method} detector, then searching {len(scenes)} scenes")
        detector = train_on(out, method, seed, backend)
        report = evaluate(detector, out / "test" / "annotations.json")
        picture_results(out, detector, report, scenes)
        found = report.rankings[detector.label].at(report.threshold)
        rows.append([method, found.hits, found.misses, found.false_alarms, f"{report.ap:.3f}"])

    hidden = [fraction for scene in scenes for fraction in scene.hidden]
    print_line(
        f"{len(hidden)} robots in {len(scenes)} new scenes, {min(hidden):.0%} to {max(hidden):.0%} hidden:"
    )
    print_table(["method", "found", "missed", "false alarms", f"AP (all-point, IoU {report.iou:g})"], rows)
    print_line()
    print_line(f"The pictures are in {out / 'pictures'}. Next, try:")
    print_line("  " + shlex.join(["eigenvote", "detect", str(out / "eigenspace.npz"), str(out / "test")]))
