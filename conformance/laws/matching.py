"""The laws of `reference.matching` and its twins."""

from conformance.checks import Law

LAWS: list[Law] = []
