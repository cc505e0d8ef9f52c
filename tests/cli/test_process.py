"""What shows only in a fresh process, and the compilation cache."""

import os
from pathlib import Path

import pytest

from eigenvote.cli.compilation_cache import use_compilation_cache

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX pipes and permissions")
LIST_MODULES = "import sys, eigenvote.cli as cli; print(cli.run(sys.argv[1:]), *sys.modules)"


def imported_by(python, words, **variables):
    status, *modules = python("-c", LIST_MODULES, *words.split(), **variables).out.splitlines()[-1].split()
    assert status == "0"
    return {name.partition(".")[0] for name in modules}


def test_help_imports_nothing_heavy(python):
    assert not imported_by(python, "--help") & {"numpy", "jax", "PIL", "rich", "matplotlib"}


def test_detect_with_numpy_imports_only_what_it_needs_and_makes_no_cache(python, folder):
    words = "detect model.npz crops/00.png --backend numpy"
    modules = imported_by(python, words, EIGENVOTE_CACHE=str(folder / "cache"))
    assert not modules & {"jax", "scipy", "matplotlib", "rich", "hypothesis"}
    assert not Path("cache").exists()


def test_proposing_imports_no_annotation_parser(python, folder):
    assert not imported_by(python, "propose crops/00.png --backend numpy") & {"defusedxml", "yaml"}


def test_a_second_run_takes_every_kernel_from_the_cache(python, folder):
    words = ["-m", "eigenvote", "detect", "model.npz", "photos/00.jpg", "--threshold", "-inf"]
    first = python(*words, EIGENVOTE_CACHE=str(folder / "cache"))
    kept = sorted(Path("cache/kernels").glob("*-cache"))
    assert (first.status, first.err) == (0, "") and kept
    assert Path("cache").stat().st_mode & 0o777 == 0o700
    second = python(*words, EIGENVOTE_CACHE=str(folder / "cache"), JAX_LOG_COMPILES="1")
    assert second.out == first.out
    assert second.err.count("compilation cache hit") == len(kept)


@pytest.mark.parametrize(
    ("opened", "mode", "used"),
    [
        ("cache/kernels", 0o770, False),
        ("cache/kernels", 0o1777, False),
        ("cache", 0o777, False),
        ("cache", 0o1777, True),
    ],
)
def test_a_cache_that_others_can_write_or_swap_is_refused(folder, monkeypatch, capsys, opened, mode, used):
    Path("cache/kernels").mkdir(0o700, parents=True)
    Path(opened).chmod(mode)
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", variables := {"EIGENVOTE_CACHE": str(folder / "cache")})
        use_compilation_cache("jax")
    assert ("JAX_COMPILATION_CACHE_DIR" in variables) == used
    assert ("others can write" in capsys.readouterr().err) != used


@pytest.mark.parametrize("variables", [{"EIGENVOTE_CACHE": "off"}, {"JAX_COMPILATION_CACHE_DIR": "own"}])
def test_the_cache_can_be_turned_off_or_left_to_the_user(monkeypatch, variables):
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", after := dict(variables))
        use_compilation_cache("jax")
    assert after == variables


@pytest.mark.parametrize("words", ["detect model.npz crops --backend numpy", "info model.npz --json"])
def test_a_closed_pipe_is_quiet(python, words):
    reading, writing = os.pipe()
    os.close(reading)
    outcome = python("-m", "eigenvote", *words.split(), stdout=writing)
    os.close(writing)
    assert (outcome.status, outcome.err) == (1, "")


@pytest.mark.parametrize("name", ["reference", "jaxcore", "conformance"])
def test_a_users_module_that_hides_ours_is_named(python, name):
    Path(f"{name}.py").write_text("raise SystemExit('the wrong module ran')")
    Path("script.py").write_text("import eigenvote")
    assert f"{name}.py hides the package {name!r}" in python("script.py").err


def test_the_command_works_beside_a_users_reference_module(python):
    Path("reference.py").write_text("raise SystemExit('the wrong module ran')")
    status, out, _ = python("-m", "eigenvote", "info", "model.npz")
    assert status == 0 and "eigenspace" in out
