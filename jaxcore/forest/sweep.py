"""The paper's forest from pixels to a Hough image, for one tile."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from jaxcore.forest.channels import paper_channels
from jaxcore.forest.descent import descend_image
from jaxcore.forest.votes import cast_votes, smooth
from reference.forest.records import PATCH, PaperTile, Trees


@partial(jax.jit, static_argnames="stride")
def paper_leaves(pixels: Array, trees: Trees, *, stride: int) -> Array:
    lead = stride // 2
    return descend_image(paper_channels(pixels)[:, lead:-1, lead:-1], trees, patch=PATCH, stride=stride)


@partial(jax.jit, static_argnames=("stride", "sigma"))
def paper_hough(tile: PaperTile, trees: Trees, stamps: Array, *, stride: int, sigma: float) -> Array:
    h, w = tile.present.shape
    leaves = paper_leaves(tile.pixels, trees, stride=stride)
    k = leaves.shape[1] // h
    voters = leaves.reshape(-1, h, k, w, k).transpose(0, 2, 4, 1, 3).reshape(-1, h, w)
    return smooth(cast_votes(voters, jnp.asarray(tile.present), stamps), sigma=sigma)
