"""The second pass: a robust fit near a training view, for a batch of candidates."""

from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxcore.eigenspace.robust import weight
from jaxcore.fusion import apart
from jaxcore.gathers import take
from jaxcore.matching.edges import blur, edge_features
from jaxcore.products import matmul
from jaxcore.systems import solve_positive
from reference.eigenspace.records import Rho
from reference.matching import records
from reference.matching.records import BLEND, GAIN, MOTION, OFFSET, Candidates, Guess, Match, Views


def _pack(patch: Array) -> Array:
    """Each pixel's 2×2 neighbourhood in one word, which turns four gathers into one."""
    words = jnp.asarray(patch, jnp.uint32)
    return words[:, :-1, :-1] | words[:, :-1, 1:] << 8 | words[:, 1:, :-1] << 16 | words[:, 1:, 1:] << 24


def _sample(packed: Array, pose: Array, height: int, width: int) -> Array:
    channels, rows, columns = packed.shape
    down, across = np.indices((height, width)).reshape(2, -1) - np.array([[height - 1], [width - 1]]) / 2
    x, y = (row[0] * across.astype(pose.dtype) + row[1] * down.astype(pose.dtype) + row[2] for row in pose)
    left, top = jnp.floor(x), jnp.floor(y)
    starts = rows * columns * np.arange(channels, dtype=np.int32)[:, None]
    places = apart(lambda: jnp.clip(top * columns + left, 0, rows * columns - 1).astype(jnp.int32) + starts)
    words = take(packed.ravel(), places)
    a, b, c, d = ((words >> shift & 255).astype(jnp.int32).astype(pose.dtype) for shift in (0, 8, 16, 24))
    upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
    seen = (left >= 0) & (left < columns) & (top >= 0) & (top < rows) & (a * b * c * d > 0)
    return jnp.where(seen, upper + (lower - upper) * (y - top), -1).reshape(channels, height, width)


def sample_window(patch: Array, pose: Array, *, height: int, width: int) -> Array:
    return _sample(_pack(patch), pose, height, width)


def nearest_view(features: Array, trust: Array, views: Views) -> Array:
    count, trust = len(views.probes), trust[::2]
    response = matmul(views.probes.reshape(count, -1), apart(lambda: features[:, ::2] * trust).ravel())
    return jnp.argmax(response * lax.rsqrt(matmul(views.power.reshape(count, -1), trust.ravel()) + 1e-12))


def edge_trust(features: Array, edges: Array, energy: Array) -> Array:
    agreement = reduce(jnp.add, (features[k] * edges[k] for k in range(4)))
    near = blur(agreement, sigma=records.AGREEMENT_BLUR)
    low, high = records.AGREEMENT_RAMP
    return jnp.clip((near / (energy + records.LEAST_ENERGY) - low) / (high - low), records.LEAST_TRUST, 1)


def pixel_weights(w: Array, gain: Array, sigma: Array, *, rho: Rho) -> Array:
    size = w[0] if len(w) == 1 else jnp.sqrt(sum(channel**2 for channel in w) / len(w))
    return weight(size / (sigma * jnp.maximum(gain, records.LEAST_GAIN)), rho=rho)


def tangent_step(
    y: Array,
    c: Array,
    U: Array,
    trust: Array,
    prior: Array,
    sigma: Array,
    *,
    channels: int,
    rim: int,
    rho: Rho,
) -> Array:
    w = y - sum(coordinate * row for coordinate, row in zip(c, U, strict=True))
    b = pixel_weights(w[:-rim].reshape(channels, -1), 1 + c[GAIN], sigma, rho=rho)
    B = jnp.concatenate([*[b * trust[:-rim] / (channels * sigma**2)] * channels, trust[-rim:]])
    both_sides = matmul(U * B, jnp.vstack([U, y]).T)
    return solve_positive(both_sides[:, :-1] + jnp.diag(prior), both_sides[:, -1])


def moved(pose: Array, c: Array) -> Array:
    motion = c[MOTION] / jnp.maximum(1 + c[GAIN], records.LEAST_GAIN)
    dx, dy, grow, turn, stretch, skew = motion / jnp.maximum(
        jnp.abs(motion[:2]).max() / records.LONGEST_SHIFT, 1
    )
    top, bottom = jnp.stack([grow + stretch, skew - turn, dx]), jnp.stack([skew + turn, grow - stretch, dy])
    return pose - pose[:, :1] * top - pose[:, 1:2] * bottom


def correlation(window: Array, image: Array, counted: Array) -> Array:
    a, b = (
        x - (x * counted).sum(axis=(1, 2), keepdims=True) / (counted.sum() + 1e-6) for x in (window, image)
    )
    return (a * b * counted).sum() * lax.rsqrt((a * a * counted).sum() * (b * b * counted).sum() + 1)


def _fit(patch: Array, guess: Any, views: Any, prior: Array, steps: Array) -> Match:
    _, channels, height, width = views.images.shape
    packed = _pack(patch)

    def step(index: Array, state: tuple[Any, ...]) -> tuple[Any, ...]:
        (pose, view, light), trust, *_ = state
        wide = _sample(packed, pose, height + 2, width + 2)
        grey = wide[0] if channels == 1 else reduce(jnp.add, map(jnp.multiply, records.LUMA, wide))
        features, window = edge_features(grey, views.softness), wide[:, 1:-1, 1:-1]
        view = lax.cond(
            index == 1, lambda: nearest_view(features, trust, views).astype(view.dtype), lambda: view
        )
        trust = edge_trust(features, take(views.edges, view), take(views.energy, view)) * (window[0] >= 0)

        points, rim, normals = (take(table, view) for table in (views.points, views.rim, views.normals))
        strength = sum(take(features[k].ravel(), rim) * normals[k] for k in range(2)) ** 2
        y = jnp.concatenate([*(take(channel.ravel(), points) for channel in window), strength])
        y = jnp.maximum(y, 0) - take(views.centre, view)
        U = take(views.basis, view)
        c = jnp.pad(light, (GAIN, records.COORDINATES - OFFSET - 1))
        trusted = take(trust.ravel(), jnp.concatenate([points, rim]))
        for rho in ("HS", "GM"):
            c = tangent_step(y, c, U, trusted, prior, views.sigma, channels=channels, rim=len(rim), rho=rho)
        return Guess._make((moved(pose, c), view, c[GAIN : OFFSET + 1])), trust, c, window, features

    blanks = ((height, width), records.COORDINATES, (channels, height, width), (4, height, width))
    start = guess, *(jnp.zeros(shape, prior.dtype) for shape in blanks)
    guess, _, c, window, features = lax.fori_loop(0, steps, step, start)

    image, inside, others = (
        take(table, guess.view) for table in (views.images, views.inside, views.neighbours)
    )
    towards = [(take(views.images, other) - image) * take(views.inside, other) for other in others]
    reconstruction = (
        (1 + c[GAIN]) * image + c[OFFSET] + sum(k * d for k, d in zip(c[BLEND], towards, strict=True))
    )
    counted, window = inside * (window[0] >= 0), jnp.maximum(window, 0)
    b = pixel_weights(window - reconstruction, 1 + c[GAIN], take(views.leeway, guess.view), rho="GM")
    confidence = blur(b * counted, sigma=records.WEIGHT_BLUR) / take(views.coverage, guess.view)
    score = (confidence * features * take(views.filters, guess.view)).sum()

    def alike() -> Array:
        return jnp.maximum(correlation(window, image, counted), 0) ** 4 * counted.sum() / inside.sum()

    likeness = lax.cond(views.kinship > 0, alike, lambda: jnp.zeros_like(score))
    return Match._make(
        (guess, (1 - views.kinship) * score + views.kinship * likeness, window, reconstruction, confidence)
    )


@jax.jit
def fit_candidates(candidates: Candidates, views: Views, prior: Array, steps: Array) -> Match:
    return jax.vmap(lambda patch, guess: _fit(patch, guess, views, prior, steps))(*candidates)
