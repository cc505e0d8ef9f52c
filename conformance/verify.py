"""Run the whole table on this machine's JAX device."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from hypothesis.configuration import set_hypothesis_home_dir

from conformance.checks import Law, Twin
from conformance.running import worst_error
from conformance.table import LAWS, TWINS

CHECKS: Sequence[Twin | Law] = (*TWINS, *LAWS)


class Result(NamedTuple):
    equation: str
    name: str
    error: float
    """The worst seen, relative to the largest value compared; infinite if the check could not run."""
    tolerance: float
    passed: bool
    kind: Literal["twin", "law"]
    fault: str = ""
    """Why the check could not run, if it could not."""


def verify(examples: int = 5, seed: int = 0, checks: Sequence[Twin | Law] = CHECKS) -> Iterator[Result]:
    """A result for each check, in order, from `examples` drawn inputs."""
    # Hypothesis would otherwise leave its caches in the user's working folder.
    with TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)
        try:
            # Nearly all the time goes into compiling, which threads can share.
            with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
                yield from threads.map(lambda check: _result(check, examples, seed), checks)
        finally:
            set_hypothesis_home_dir(None)


def _result(check: Twin | Law, examples: int, seed: int) -> Result:
    try:
        error, fault = worst_error(check, examples, seed), ""
    except Exception as raised:  # A device that lacks one operation must not hide the other rows.
        error, fault = float("inf"), f"{type(raised).__name__}: {raised}".splitlines()[0]
    allowed = check.tolerance.error
    kind: Literal["twin", "law"] = "twin" if isinstance(check, Twin) else "law"
    return Result(check.equation, check.name, error, allowed, error <= allowed, kind, fault)
