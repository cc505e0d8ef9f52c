"""Eigenvote installs three packages with common names, which a user's own module can hide."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path


def refuse_hidden_packages() -> None:
    if sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)] == "eigenvote":
        return  # `python -m eigenvote` is starting, and puts the user's folder last.
    for name in ("reference", "jaxcore", "conformance"):
        spec = find_spec(name)
        ours = Path(__file__).parent.parent / name / "__init__.py"
        if spec and spec.origin and os.path.realpath(spec.origin) != os.path.realpath(ours):
            raise ImportError(
                f"{spec.origin} hides the package {name!r}, which is part of Eigenvote. "
                "Rename it, or start Python with -P to keep the script's folder off the import path."
            )
