"""The laws of `reference.forest` and its twins."""

from conformance.checks import Law

LAWS: list[Law] = []
