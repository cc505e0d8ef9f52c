import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

import eigenvote
from eigenvote.cli import run
from eigenvote.demo.scenes import draw_scene, write_crops, write_scenes
from eigenvote.demo.toys import draw_robot


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """Small robots: crops/, photos/ with annotations.json, and a quick model that finds them."""
    folder, rng = tmp_path_factory.mktemp("cli"), np.random.default_rng(0)
    write_crops(folder / "crops", [np.asarray(draw_robot(t, 0.5, 0.25)) for t in np.linspace(-1, 1, 5)])
    scenes = [draw_scene(rng, (48, 40), 1, (0, 0), (0.25, 0.25), clutter=0) for _ in range(4)]
    write_scenes(folder / "photos", scenes)
    detector = eigenvote.train(folder / "crops", preset="paper", components=2, steps=2)
    detector.label = "robot"
    detector.save(folder / "model.npz")
    return folder


@pytest.fixture(autouse=True)
def folder(prepared, tmp_path, monkeypatch):
    """Each test works in its own copy, and away from the user's cache."""
    shutil.copytree(prepared, tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("EIGENVOTE_CACHE", "off")
    return tmp_path / "work"


@pytest.fixture
def call(capsys):
    """Run the command in this process. Words are split at spaces; further arguments go as they are."""

    def call(words, *arguments):
        status = run([*words.split(), *map(str, arguments)])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def python():
    """Run a fresh Python."""

    def python(*arguments, stdout=subprocess.PIPE, **variables):
        environment = {k: v for k, v in os.environ.items() if "COMPILATION_CACHE" not in k} | variables
        done = subprocess.run(
            [sys.executable, *arguments], stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    return python
