import inspect
import pkgutil
from importlib import import_module

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.extend.core import jaxprs_in_params

import jaxcore
from conformance.running import compiled, for_each_call, worst_error
from conformance.table import LAWS, TWINS
from jaxcore.lookup import twin_of

every_twin = pytest.mark.parametrize("twin", TWINS, ids=lambda twin: twin.name)
PRODUCTS = {"dot_general", "conv_general_dilated"}


def equations(jaxpr):
    for equation in jaxpr.eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from equations(inner)


def faults(traced):
    """The operations that would lose precision on an accelerator, or leave it."""
    return [
        step.primitive.name
        for step in equations(traced.jaxpr.jaxpr)
        if "callback" in step.primitive.name
        or (step.primitive.name in PRODUCTS and step.params["precision"] is None)
    ]


@every_twin
def test_twins_agree(twin):
    assert worst_error(twin, examples=8) <= twin.tolerance.error


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.name)
def test_law_holds_on_both_backends(law):
    assert worst_error(law, examples=8) <= law.tolerance.error


@every_twin
def test_twins_have_one_signature(twin):
    def parameters(function):
        return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]

    assert parameters(twin_of(twin.function)) == parameters(twin.function)


@every_twin
def test_twin_lowers_for_accelerators_with_stated_precision_and_no_callback(twin):
    def check(drawn):
        kernel = compiled(twin.function, **drawn.settings)
        assert faults(kernel.trace(*drawn.arguments)) == []
        assert jax.export.export(kernel, platforms=["cuda", "tpu"])(*drawn.arguments).mlir_module_serialized

    for_each_call(twin, check, examples=1)


def test_a_loose_product_and_a_callback_are_found_inside_loops():
    def careless(x):
        x = lax.fori_loop(0, 2, lambda _, x: jnp.matmul(x, x), x)
        return jax.pure_callback(np.sin, x, x)

    assert faults(jax.jit(careless).trace(np.eye(2, dtype=np.float32))) == ["dot_general", "pure_callback"]


def test_every_public_jax_function_is_in_the_table():
    found = pkgutil.walk_packages(jaxcore.__path__, "jaxcore.")
    # Modules at the top of the package hold JAX mechanics, which have no counterpart in NumPy.
    modules = [import_module(module.name) for module in found if module.name.count(".") > 1]
    public = {
        f"{module.__name__.removeprefix('jaxcore.')}.{name}"
        for module in modules
        for name, value in vars(module).items()
        if inspect.isfunction(inspect.unwrap(value)) and value.__module__ == module.__name__
        if not name.startswith("_")
    }
    assert public == {twin.name for twin in TWINS}
