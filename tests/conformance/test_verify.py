"""The checks themselves can fail."""

from dataclasses import replace

import numpy as np
import pytest

from conformance.checks import STEP, Law, call, difference, excess, seeded
from conformance.running import run_jax
from conformance.table import TWINS
from conformance.verify import verify

NUMBERS = seeded(lambda rng: call(rng.random(3)))


@pytest.mark.parametrize(
    ("actual", "expected", "error"),
    [
        ([2.0, -3.0], [2.0, -4.0], 0.25),
        ([0.5], [0.0], 0.5),
        ([np.inf, 1.0], [np.inf, 1.0], 0),
        ([np.nan, 1.0], [2.0, 1.0], np.inf),
        ([np.nan], [np.nan], np.inf),
        ([1000001], [1000000], np.inf),
        ([[1.0, 1.0]], [1.0, 1.0], np.inf),
        (([1.0], [3.0]), ([1.0], [2.0]), 0.5),
    ],
)
def test_differences_are_relative_and_forgive_no_nan_shape_or_integer(actual, expected, error):
    assert difference(actual, expected) == error


def test_only_a_rise_is_an_excess():
    assert (excess([1, 2], [2, 4]), excess([3, 2], [2, 4]), excess([np.nan], [1])) == (0, 0.25, np.inf)


def test_verify_reports_failures_goes_on_and_leaves_nothing_behind(tmp_path, monkeypatch):
    def broken_on_jax(run, x):
        return 0.5 * (run is run_jax)

    def cannot_run(run, x):
        raise RuntimeError("no such operation\nmore")

    monkeypatch.chdir(tmp_path)
    too_tight = replace(TWINS[1], tolerance=replace(STEP, dtype=np.float32))
    laws = [Law(function, "none", NUMBERS, STEP) for function in (broken_on_jax, cannot_run)]
    broken, raised, rounded, sound = verify(checks=[*laws, too_tight, TWINS[1]])
    assert (broken.passed, broken.error, broken.kind) == (False, 0.5, "law")
    assert (raised.passed, raised.fault) == (False, "RuntimeError: no such operation")
    assert not rounded.passed and 1e-10 < rounded.error < 1e-5
    assert sound.passed and sound.kind == "twin"
    assert list(tmp_path.iterdir()) == []
