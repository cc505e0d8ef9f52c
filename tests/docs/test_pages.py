"""The manual cannot drift from the code."""

import pkgutil
import re
from pathlib import Path

import pytest

from conformance.table import LAWS, TWINS
from docs.tools.sources import with_current_sources
from jaxcore.lookup import twin_of

ROOT = Path(__file__).parents[2]
PAGES = sorted((ROOT / "docs").glob("*.md"))
MAP = [
    (row[1], *(re.findall(r"`([\w.]+)`", cell) for cell in row[2].split("|")[1:4]))
    for row in re.finditer(
        r"^\| (\w+ \d+) \|(.*)", (ROOT / "docs/equations.md").read_text("utf-8"), re.MULTILINE
    )
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_shown_functions_are_those_in_the_source(page):
    text = page.read_text("utf-8")
    assert text == with_current_sources(text), "run: python docs/tools/sources.py"


def test_a_stale_copy_is_replaced():
    page = (
        "Text.\n\n<!-- source: reference.eigenspace.classical.project -->\n```python\nstale\n```\n\nMore.\n"
    )
    current = with_current_sources(page)
    assert "stale" not in current and current.endswith("    return U.T @ y\n```\n\nMore.\n")


def test_the_map_has_every_equation_of_both_papers():
    wanted = {f"{paper} {n + 1}" for paper, count in (("Dahyot", 11), ("Hu", 6)) for n in range(count)}
    assert {row[0] for row in MAP} == wanted


@pytest.mark.parametrize(("equation", "references", "twins", "evidence"), MAP, ids=[row[0] for row in MAP])
def test_the_map_names_twins_in_the_table_and_evidence_that_exists(equation, references, twins, evidence):
    functions = [pkgutil.resolve_name(name) for name in references]
    tabled = {twin.function for twin in TWINS}
    assert functions and all(name.startswith("reference.") for name in references)
    assert list(map(pkgutil.resolve_name, twins)) == [twin_of(f) for f in functions if f in tabled]
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert evidence and set(evidence) <= {law.name for law in LAWS} | set(
        re.findall(r"def (test_\w+)", tests)
    )
