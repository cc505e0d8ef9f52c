"""The laws of `reference.eigenspace` and its twins."""

from conformance.checks import Law

LAWS: list[Law] = []
