"""Plant each listed mistake in a copy of the tree, and show that the tests catch it.

    python tests/mistakes/plant.py [METHOD ...]

The exit status is 1 if a mistake goes unnoticed, or if its tests fail without it.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
METHODS = sorted(path.stem for path in HERE.glob("*.toml"))


def listed(methods=METHODS):
    files = (HERE / f"{method}.toml" for method in methods)
    return [mistake for file in files for mistake in tomllib.loads(file.read_text("utf-8"))["mistake"]]


def edited(mistake, root):
    """The new text of each file that the mistake touches."""
    texts = {}
    for edit in mistake["edits"]:
        path = root / edit["file"]
        text = texts.get(path) or path.read_text("utf-8")
        if text.count(edit["old"]) != 1:
            raise ValueError(f"{edit['file']} must hold {edit['old']!r} exactly once")
        texts[path] = text.replace(edit["old"], edit["new"])
    return texts


def run_tests(tree, *arguments):
    """The tests that passed and those that failed, by the ids that pytest takes."""
    report = tree / "report.xml"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-o",
        "junit_family=legacy",
        f"--junitxml={report}",
        *arguments,
    ]
    subprocess.run(command, cwd=tree, capture_output=True, check=False)
    cases = {f"{c.get('file')}::{c.get('name')}": c for c in ElementTree.parse(report).iter("testcase")}
    passed = {name for name, case in cases.items() if len(case) == 0}
    return passed, [name for name, case in cases.items() if case.find("failure") is not None]


def first_failure(mistake, clean):
    with TemporaryDirectory() as scratch:
        tree = shutil.copytree(clean, Path(scratch, "tree"))
        for path, text in edited(mistake, tree).items():
            path.write_text(text, "utf-8")
        return next(iter(run_tests(tree, "-x", *shlex.split(mistake["caught_by"]))[1]), None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("methods", nargs="*", default=METHODS, help=", ".join(METHODS))
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    mistakes, catchers = listed(options.methods), []
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        clean = Path(scratch)
        shutil.copy(ROOT / "pyproject.toml", clean)
        for folder in ("conformance", "eigenvote", "jaxcore", "reference", "tests"):
            shutil.copytree(ROOT / folder, clean / folder, ignore=shutil.ignore_patterns("__pycache__"))
        for mistake, test in zip(
            mistakes, pool.map(lambda m: first_failure(m, clean), mistakes), strict=True
        ):
            print(f"{'caught' if test else 'MISSED'}  {mistake['name']}\n        {test or ''}", flush=True)
            catchers.append(test)
        # A test that fails anyway has caught nothing.
        sound, _ = run_tests(clean, *set(filter(None, catchers))) if any(catchers) else (set(), [])
    for test in set(filter(None, catchers)) - sound:
        print(f"fails without a mistake: {test}")
    caught = sum(test in sound for test in catchers)
    print(f"{caught} of {len(mistakes)} mistakes caught")
    return int(caught < len(mistakes))


if __name__ == "__main__":
    sys.exit(main())
