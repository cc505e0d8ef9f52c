"""Every Python and shell block of the README and the manual runs, page by page and in order."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(
    r"^(?P<exempt> *<!-- (?:source|not run): [^\n]+ -->\n+)?(?P<indent> *)```(?P<language>\w*)[^\n]*\n"
    r"(?P<code>.*?)^(?P=indent)```$",
    re.DOTALL | re.MULTILINE,
)
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def script(page):
    """One program for the page, so that its Python blocks share their names."""
    lines = ["import subprocess as _subprocess"]
    for block in BLOCK.finditer(page):
        code = dedent(block["code"])
        if block["language"] == "python" and not block["exempt"]:
            lines.append(code)
        elif block["language"] == "sh" and not block["exempt"]:
            lines.append(f"_subprocess.run(['bash', '-e', '-o', 'pipefail', '-c', {code!r}], check=True)")
    return "\n".join(lines) if len(lines) > 1 else None


def run_page(page, folder, cache):
    (folder / "page.py").write_text(script(page), "utf-8")
    environment = os.environ | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "MPLBACKEND": "agg",
        "XDG_CACHE_HOME": str(cache),
        # The pages share their compiled kernels, in Python blocks too.
        "JAX_COMPILATION_CACHE_DIR": str(cache),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    command = [sys.executable, "page.py"]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def demo(tmp_path_factory, cache):
    folder = tmp_path_factory.mktemp("demo")
    result = run_page("```sh\neigenvote demo\n```", folder, cache)
    assert result.returncode == 0, result.stderr
    return folder / "eigenvote-demo"


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if script(page)])
def test_the_blocks_of_a_page_run(name, demo, cache, tmp_path):
    shutil.copytree(demo, tmp_path / demo.name)
    result = run_page(PAGES[name], tmp_path, cache)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("name", PAGES)
def test_no_block_escapes_under_another_languages_name(name):
    assert {block["language"] for block in BLOCK.finditer(PAGES[name])}.isdisjoint(
        {"", "py", "pycon", "bash", "shell", "console"}
    )


def test_a_failing_command_fails_its_page_unless_it_is_marked(tmp_path):
    first, failing = "```python\nprint(6 * 7)\n```\n\n", "```sh\nfalse | cat\ntrue\n```\n"
    assert run_page(first + failing, tmp_path, tmp_path).returncode == 1
    marked = run_page(first + "<!-- not run: a reason -->\n" + failing, tmp_path, tmp_path)
    assert (marked.returncode, marked.stdout) == (0, "42\n")
