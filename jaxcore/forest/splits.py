"""Judging the tests that could split a node. Both uncertainties follow from five sums over a set."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import xlogy

from jaxcore.fusion import apart
from jaxcore.gathers import take
from jaxcore.products import matmul
from reference.forest.records import Patches, Trials

BLOCK = 64


def _terms(is_object: Array, d: Array) -> Array:
    """(5, N): what each patch adds to |A|, Σc, Σd and Σ‖d‖²."""
    c = is_object.astype(float)
    dy, dx = d.T * c
    return jnp.stack([jnp.ones_like(c), c, dy, dx, dy**2 + dx**2])


def _class_part(sums: Array) -> Array:
    return sums[0] * entropy(sums[1] / jnp.maximum(sums[0], 1))


def _offset_part(sums: Array) -> Array:
    return sums[4] - (sums[2] ** 2 + sums[3] ** 2) / jnp.maximum(sums[1], 1)


def entropy(c: Array) -> Array:
    """Hu eq. 5."""
    return -xlogy(c, c) - xlogy(1 - c, 1 - c)


def class_uncertainty(member: Array, is_object: Array) -> Array:
    """Hu eq. 4."""
    return _class_part(matmul(_terms(is_object, jnp.zeros((len(is_object), 2))), member.T.astype(float)))


def offset_uncertainty(member: Array, is_object: Array, d: Array) -> Array:
    """Hu eq. 6."""
    return _offset_part(matmul(_terms(is_object, d), member.T.astype(float)))


@jax.jit
def split_uncertainties(patches: Patches, order: Array, trials: Trials) -> Array:
    features, is_object, offsets = map(jnp.asarray, patches)

    def at_node(trial: Trials) -> Array:
        start, stop = jnp.asarray(trial.spans)
        thresholds = jnp.asarray(trial.thresholds, jnp.int16)

        def add_block(index: Array, sums: tuple[Array, Array]) -> tuple[Array, Array]:
            places = start + index * BLOCK + jnp.arange(BLOCK)
            rows = take(order, jnp.minimum(places, stop - 1))
            terms = _terms(take(is_object, rows), take(offsets, rows)) * (places < stop)
            # With the patches along the last axis, a feature is one contiguous run.
            block = apart(lambda: take(features, rows).T)
            difference = take(block, trial.first).astype(jnp.int16) - take(block, trial.second)
            right = (difference >= thresholds[..., None]).astype(float)
            return sums[0] + terms.sum(axis=1), sums[1] + matmul(right, terms.T)

        # The trip count depends on the data and the shapes do not, so every node shares one compilation.
        empty = jnp.zeros(5), jnp.zeros((*thresholds.shape, 5))
        whole, right = lax.fori_loop(0, (stop - start + BLOCK - 1) // BLOCK, add_block, empty)
        left, right = jnp.moveaxis(whole - right, -1, 0), jnp.moveaxis(right, -1, 0)
        by_offset, by_class = _offset_part(left) + _offset_part(right), _class_part(left) + _class_part(right)
        return jnp.where(
            (left[0] > 0) & (right[0] > 0), jnp.where(trial.by_offset, by_offset, by_class), jnp.inf
        )

    return lax.map(at_node, trials)
