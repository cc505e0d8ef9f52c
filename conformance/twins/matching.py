"""The twins of `reference.matching`."""

from conformance.checks import Twin

TWINS: list[Twin] = []
