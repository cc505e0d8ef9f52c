"""The default objectness as one compiled call, whose shapes do not depend on the image."""

import math
from functools import partial, reduce

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxcore.objectness.bing import calibrate, window_scores
from jaxcore.products import matmul
from reference.objectness.records import (
    COARSE_KNEE,
    FINE_KNEE,
    GAIN_LIMIT,
    GAIN_UNIT,
    Choice,
    Lattice,
    Scorer,
    Spread,
)

_EVEN_LENGTH = 192
_LOWEST = -(2**31)
# A gain and its sign take 20 bits of an int32, which leaves these for the index of its box.
_INDEX_BITS = 11
_TAKEN_IN_A_TURN = 4


def _contrast(first: list[Array], second: list[Array]) -> Array:
    return reduce(jnp.maximum, (jnp.abs(a - b) for a, b in zip(first, second, strict=True)))


@jax.jit
def gradient_channels(thumbnail: Array, R: Array) -> Array:
    """Four saturated gradients for every window size at once."""
    # The colours stay apart, which makes their maximum elementwise and not a reduction.
    colours = [thumbnail[..., c].astype(R.dtype) for c in range(thumbnail.shape[2])]
    mosaics = [matmul(matmul(R, colour), R.T) for colour in colours]
    here = [m[1:, 1:] for m in mosaics]
    coarse = _contrast(here, [m[1:, :-1] for m in mosaics]), _contrast(here, [m[:-1, 1:] for m in mosaics])

    framed = jnp.clip(jnp.arange(-1, len(thumbnail) + 1), 0, len(thumbnail) - 1)
    padded = list(jnp.moveaxis(thumbnail[framed[:, None], framed], 2, 0).astype(R.dtype))
    gx = _contrast([p[1:-1, 2:] for p in padded], [p[1:-1, :-2] for p in padded])
    gy = _contrast([p[2:, 1:-1] for p in padded], [p[:-2, 1:-1] for p in padded])
    between, total = (R[1:] + R[:-1]) / 2, gx + gy + FINE_KNEE
    fine = [matmul(matmul(between, g / total), between.T) for g in (gx, gy)]
    return jnp.stack([g / (g + COARSE_KNEE) for g in coarse] + fine)


@jax.jit
def score_windows(thumbnail: Array, lattice: Lattice, scorer: Scorer) -> Array:
    """Hu eq. 1 and 3 for each window of the lattice."""
    channels = gradient_channels(thumbnail, lattice.resampling)
    side = channels.shape[1] - scorer.filter.shape[1] + 1

    # A loop compiles the sweep once, and keeps XLA from fusing it into the gather, which is not vectorised.
    def add_channel(S: Array, pair: tuple[Array, Array]) -> tuple[Array, None]:
        return S + window_scores(*pair), None

    zeros = jnp.zeros((side, side), channels.dtype)
    S, _ = lax.scan(add_channel, zeros, (channels, jnp.asarray(scorer.filter)))
    return calibrate(S[lattice.starts][:, lattice.starts], scorer.slopes, scorer.offsets)


@partial(jax.jit, static_argnames="candidates")
def shortlist(scores: Array, spread: Spread, *, candidates: int) -> Array:
    """The flat indices of the best windows, with local peaks favoured."""
    # In one long row, neighbours are plain shifts; a frame parts the rows. XLA vectorises the row only if
    # it divides evenly among the threads.
    width = scores.shape[1] + 2
    length = _EVEN_LENGTH * math.ceil(len(scores) * width / _EVEN_LENGTH)
    below = 2 + math.ceil(_EVEN_LENGTH / width)
    flat = jnp.pad(scores, ((1, below), (1, 1)), constant_values=-jnp.inf).ravel()
    shifted = [flat[y * width + x :][:length] for y in range(3) for x in range(3)]
    here, nearby = shifted[4], reduce(jnp.maximum, shifted)
    best = lax.top_k(here - spread.off_peak * (here < nearby), candidates)[1]
    return best - 2 * (best // width)


def _row(table: Array, index: Array) -> Array:
    return lax.dynamic_index_in_dim(table, index, keepdims=False, allow_negative_indices=False)


def _highest(keys: Array) -> Array:
    """XLA does not vectorise a reduction this short, so most of it is done elementwise."""
    return reduce(jnp.maximum, jnp.split(keys, math.gcd(len(keys), 64))).max()


@jax.jit
def choose_covering(boxes: Array, scores: Array, spread: Spread, count: int) -> Choice:
    """The greedy choice. Gain and index share one integer, since a maximum is quicker than an argmax."""
    last = 2**_INDEX_BITS - 1
    if len(boxes) > last + 1:
        raise ValueError(f"at most {last + 1} boxes fit the keys, not {len(boxes)}.")
    x0, y0, x1, y1 = boxes.T
    areas, indices = (x1 - x0) * (y1 - y0), jnp.arange(len(boxes), dtype=jnp.int32)
    worth = jnp.round(jnp.clip(scores, -GAIN_LIMIT, GAIN_LIMIT) * GAIN_UNIT).astype(jnp.int32)
    fresh = (worth << _INDEX_BITS) + (last - indices)

    def without(key: Array, keys: Array) -> Array:
        left, top, right, bottom = _row(boxes, last - (key & last))
        width = jnp.maximum(jnp.minimum(x1, right) - jnp.maximum(x0, left), 0)
        shared = width * jnp.maximum(jnp.minimum(y1, bottom) - jnp.maximum(y0, top), 0)
        overlap = shared / (areas + (right - left) * (bottom - top) - shared)
        r = jnp.maximum(overlap - spread.free_overlap, 0)
        penalty = ((spread.linear + spread.quadratic * r) * r * GAIN_UNIT).astype(jnp.int32)
        return jnp.where(keys == key, _LOWEST, jnp.minimum(keys, fresh - (penalty << _INDEX_BITS)))

    def take_some(turn: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        (keys, taken), best = state, []
        for _ in range(_TAKEN_IN_A_TURN):
            best.append(_highest(keys))
            keys = without(best[-1], keys)
        return keys, lax.dynamic_update_index_in_dim(taken, jnp.stack(best), turn, 0)

    turns = -(-jnp.minimum(count, len(boxes)) // _TAKEN_IN_A_TURN)
    room = jnp.zeros((math.ceil(len(boxes) / _TAKEN_IN_A_TURN), _TAKEN_IN_A_TURN), jnp.int32)
    taken = lax.fori_loop(0, turns, take_some, (fresh, room))[1].ravel()[: len(boxes)] * (indices < count)
    chosen = jnp.where((indices < count)[:, None], boxes[last - (taken & last)], 0)
    return Choice(chosen, taken >> _INDEX_BITS)  # type: ignore[arg-type]


@partial(jax.jit, static_argnames="candidates")
def propose_windows(
    thumbnail: Array, lattice: Lattice, scorer: Scorer, spread: Spread, count: int, *, candidates: int
) -> Choice:
    """From a thumbnail to its proposals, as fractions of the image."""
    scores = score_windows(thumbnail, lattice, scorer)
    listed = shortlist(scores, spread, candidates=candidates)
    down, across = jnp.divmod(listed, len(scores))
    boxes = jnp.stack([lattice.spans[across], lattice.spans[down]], axis=2).reshape(-1, 4)
    return choose_covering(boxes, scores.ravel()[listed], spread, count)
