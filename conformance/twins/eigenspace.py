"""The twins of `reference.eigenspace`."""

from conformance.checks import Twin

TWINS: list[Twin] = []
