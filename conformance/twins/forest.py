"""The twins of `reference.forest`."""

from conformance.checks import Twin

TWINS: list[Twin] = []
