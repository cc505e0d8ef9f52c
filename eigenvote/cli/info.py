import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from eigenvote.cli import options
from eigenvote.cli.display import print_table


def command(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from `eigenvote train`.")],
    as_json: options.AsJson = False,
) -> None:
    """Describe a model file."""
    from eigenvote.api import load
    from eigenvote.model_file import FORMAT_VERSION, read_model
    from eigenvote.objectness.api import load_objectness

    metadata, _ = read_model(model)
    facts: dict[str, Any] = {"method": metadata.method, "preset": metadata.preset}
    # Opened in full, so that a model that is described is also one that works.
    if metadata.method == "objectness":
        load_objectness(model)
    else:
        detector = load(model, backend="numpy")
        facts |= {"label": detector.label, "window": detector.window, "threshold": detector.threshold}
        facts["settings"] = asdict(detector.settings)
    facts |= {"training": metadata.training, "format_version": FORMAT_VERSION}
    if as_json:
        print(json.dumps(facts))
        return

    rows = []
    for name, fact in facts.items():
        if isinstance(fact, dict):
            rows += [[name, ""], *([f"  {key}", _shown(value)] for key, value in fact.items())]
        else:
            rows.append([name.replace("_", " "), "{}×{}".format(*fact) if name == "window" else _shown(fact)])
    print_table(None, rows, text_columns=2)


def _shown(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
