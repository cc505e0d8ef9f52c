"""The twins of `reference.objectness`."""

from conformance.checks import Twin

TWINS: list[Twin] = []
