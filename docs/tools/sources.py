"""Copy functions into the pages that show them: `python docs/tools/sources.py`.

A page asks for one with `<!-- source: package.module.function -->` above a Python block. The copy lives in
the page, so that it reads the same on a code host, and a test fails when it differs from the source.
"""

import inspect
import pkgutil
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1]
_BLOCK = re.compile(r"^(<!-- source: ([\w.]+) -->\n+```python\n).*?^```$", re.DOTALL | re.MULTILINE)


def with_current_sources(page: str) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}{inspect.getsource(pkgutil.resolve_name(block[2]))}```", page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        page = path.read_text(encoding="utf-8")
        if (current := with_current_sources(page)) != page:
            path.write_text(current, encoding="utf-8")
            print(f"updated {path.name}")
