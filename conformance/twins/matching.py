"""The twins of `reference.matching`, the default eigenspace detector."""

import numpy as np

from conformance.checks import STEP, Call, Twin, call, each, seeded, whole_run
from reference.arrays import Bytes, Floats
from reference.matching import candidates, edges, fitting
from reference.matching.records import (
    CELL,
    COORDINATES,
    MISSING,
    Banks,
    Candidates,
    CoarseTile,
    Guess,
    Slices,
    Views,
)

Rng = np.random.Generator
VIEWS, HEIGHT, WIDTH, POINTS, RIM = 3, 8, 11, 30, 7


def _with_holes(rng: Rng, *shape: int) -> Floats:
    return np.where(rng.random(shape) < 0.05, -1, rng.uniform(0, 255, shape))


def _patches(rng: Rng, *shape: int) -> Bytes:
    smooth = edges.blur(rng.uniform(0, 255, shape), sigma=1.0)
    return np.where(rng.random((*shape[:-3], 1, *shape[-2:])) < 0.02, MISSING, smooth).astype(np.uint8)


def _poses(rng: Rng, count: int) -> Floats:
    return np.array([[1, 0, 8.0], [0, 1, 7.0]]) + rng.normal(0, (0.1, 0.1, 1), (count, 2, 3))


def _views(rng: Rng, channels: int = 1) -> Views:
    """Random arrays of the right shapes and sizes: the twins must agree on any."""
    maps, length = (VIEWS, HEIGHT, WIDTH), channels * POINTS + RIM
    filters = rng.normal(0, 0.1, (VIEWS, 4, HEIGHT, WIDTH))
    return Views(
        images=rng.uniform(90, 160, (VIEWS, channels, HEIGHT, WIDTH)),
        inside=(rng.random(maps) < 0.8) * 1.0,
        coverage=rng.uniform(0.5, 1, maps),
        edges=rng.normal(0, 0.5, filters.shape),
        energy=rng.uniform(0, 0.1, maps),
        filters=filters,
        probes=filters[:, :, ::2],
        power=(filters[:, :, ::2] ** 2).sum(axis=1),
        neighbours=rng.integers(VIEWS, size=(VIEWS, 2), dtype=np.int32),
        points=rng.integers(HEIGHT * WIDTH, size=(VIEWS, POINTS), dtype=np.int32),
        rim=rng.integers(HEIGHT * WIDTH, size=(VIEWS, RIM), dtype=np.int32),
        normals=rng.normal(size=(VIEWS, 2, RIM)),
        centre=np.hstack([rng.uniform(90, 160, (VIEWS, length - RIM)), rng.random((VIEWS, RIM))]),
        basis=rng.normal(0, 10, (VIEWS, COORDINATES, length)),
        sigma=np.array(20.0),
        leeway=rng.uniform(20, 40, maps),
        kinship=np.array(0.3),
        softness=np.array(5.0),
    )


def _coarse(rng: Rng) -> Call:
    tile = CoarseTile(
        rng.integers(256, size=(CELL * 8 + 2, CELL * 12 + 2), dtype=np.uint8), rng.random((8, 12)) < 0.9
    )
    eigenimages = rng.normal(size=(2, 3, 4, 3, 5))
    banks = Banks(eigenimages, candidates.row_spectra(eigenimages, 12), rng.normal(size=(2, 4, 3)))
    return call(tile, banks, np.array(5.0))


def _sliced(rng: Rng) -> Call:
    slices = Slices(rng.normal(size=(4, 6, 5)), rng.integers(2, size=(3, 4)) * 1.0, rng.uniform(1, 2, (3, 5)))
    return call(rng.normal(size=(7, 4, 6)), slices)


def _features(rng: Rng) -> Floats:
    return rng.normal(0, 0.5, (4, HEIGHT, WIDTH))


def _tangent(rng: Rng) -> Call:
    length = 3 * POINTS + RIM
    y, c, U = (
        rng.normal(0, 30, length),
        rng.normal(0, 0.5, COORDINATES),
        rng.normal(0, 10, (COORDINATES, length)),
    )
    return call(
        y,
        c,
        U,
        rng.random(POINTS + RIM),
        rng.uniform(0.1, 9, COORDINATES),
        np.array(9.0),
        channels=3,
        rim=RIM,
    )


def _fit(rng: Rng) -> Call:
    guesses = Guess(_poses(rng, 2), rng.integers(VIEWS, size=2, dtype=np.int32), rng.normal(0, 0.1, (2, 2)))
    prior = np.array([9, 9, 4000, 4000, 4000, 4000, 400, 1, 50, 50.0])
    return call(
        Candidates(_patches(rng, 2, 3, 16, 18), guesses), _views(rng, 3), prior, np.int32(rng.integers(1, 4))
    )


TWINS: list[Twin] = [
    Twin(
        edges.edge_features, "edges", seeded(lambda rng: call(_with_holes(rng, 7, 10), np.array(5.0))), STEP
    ),
    Twin(edges.blur, "edges", seeded(lambda rng: call(rng.normal(size=(2, 7, 10)), sigma=1.5)), STEP),
    Twin(
        candidates.cell_features,
        "edges",
        seeded(lambda rng: call(_with_holes(rng, 8, 14), np.array(5.0))),
        STEP,
    ),
    Twin(candidates.coarse_scores, "candidates", seeded(_coarse), whole_run(1e-5)),
    Twin(candidates.best_parts, "candidates", seeded(_sliced), STEP),
    Twin(
        fitting.sample_window,
        "view prior",
        seeded(lambda rng: call(_patches(rng, 3, 12, 15), _poses(rng, 1)[0], height=HEIGHT, width=WIDTH)),
        STEP,
    ),
    Twin(
        fitting.nearest_view,
        "view prior",
        seeded(lambda rng: call(_features(rng), rng.random((HEIGHT, WIDTH)), _views(rng))),
        STEP,
    ),
    Twin(
        fitting.edge_trust,
        "view prior",
        seeded(lambda rng: call(_features(rng), _features(rng), rng.uniform(0, 0.1, (HEIGHT, WIDTH)))),
        STEP,
    ),
    Twin(
        fitting.pixel_weights,
        "view prior",
        seeded(lambda rng: call(rng.normal(0, 20, (3, 9)), np.array(rng.random()), np.array(9.0), rho="GM")),
        STEP,
    ),
    Twin(fitting.tangent_step, "view prior", seeded(_tangent), STEP, each(rho=["HS", "GM"])),
    Twin(
        fitting.moved,
        "view prior",
        seeded(lambda rng: call(_poses(rng, 1)[0], rng.normal(size=COORDINATES))),
        STEP,
    ),
    Twin(
        fitting.correlation,
        "view prior",
        seeded(lambda rng: call(*rng.uniform(0, 255, (2, 3, 5, 7)), rng.integers(2, size=(5, 7)) * 1.0)),
        STEP,
    ),
    Twin(fitting.fit_candidates, "view prior", seeded(_fit), whole_run(1e-3)),
]
