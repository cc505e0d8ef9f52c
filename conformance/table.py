"""Every twin and every law, from the module of each method in `twins` and in `laws`."""

from importlib import import_module

from conformance.checks import Law, Twin

METHODS = ("eigenspace", "matching", "objectness", "forest")
TWINS: list[Twin] = [row for name in METHODS for row in import_module(f"conformance.twins.{name}").TWINS]
LAWS: list[Law] = [row for name in METHODS for row in import_module(f"conformance.laws.{name}").LAWS]
