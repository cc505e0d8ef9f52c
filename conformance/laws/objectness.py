"""The laws of `reference.objectness` and its twins."""

from conformance.checks import Law

LAWS: list[Law] = []
