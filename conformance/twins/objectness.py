"""The twins of `reference.objectness`."""

import numpy as np
from hypothesis import strategies as st

from conformance.checks import EXACT, STEP, Call, Twin, call, seeded, whole_run
from reference.arrays import Bytes, Floats
from reference.objectness import bing, sharp
from reference.objectness.records import CELLS, CHANNELS, Lattice, Scorer, Spread

SPREAD = Spread(off_peak=1.5, free_overlap=0.2, linear=3.0, quadratic=18.0)
# Low contrast keeps gradients under their cap, and high contrast drives them into it.
CONTRASTS = st.sampled_from([256, 60])
_THUMBNAIL, _MOSAIC, _WINDOWS = 12, 21, 9


def noise(rng: np.random.Generator, *shape: int, contrast: int = 256) -> Bytes:
    return rng.integers(contrast, size=shape, dtype=np.uint8)


def random_filter(rng: np.random.Generator) -> Floats:
    return rng.normal(size=(CELLS, CELLS))


def random_boxes(rng: np.random.Generator, count: int) -> Floats:
    corners = rng.uniform(0, 0.5, (count, 2))
    return np.hstack([corners, corners + rng.uniform(0.1, 0.5, (count, 2))])


def _windows(rng: np.random.Generator) -> tuple[Bytes, Lattice, Scorer]:
    lattice = Lattice(
        rng.dirichlet(np.full(_THUMBNAIL, 0.2), _MOSAIC),
        rng.choice(_MOSAIC - CELLS, _WINDOWS, replace=False),
        random_boxes(rng, _WINDOWS)[:, ::2],
    )
    slopes, offsets = rng.normal(size=(2, _WINDOWS, _WINDOWS))
    scorer = Scorer(rng.normal(size=(CHANNELS, CELLS, CELLS)), slopes, offsets)
    return noise(rng, _THUMBNAIL, _THUMBNAIL, 3), lattice, scorer


def _gradients(rng: np.random.Generator, contrast: int) -> Call:
    return call(noise(rng, 11, 14, 3, contrast=contrast))


def _scores(rng: np.random.Generator) -> Call:
    return call(rng.uniform(0, 255, (11, 14)), random_filter(rng))


def _bits(rng: np.random.Generator) -> Call:
    return call(noise(rng, 11, 14), bing.binarise_filter(random_filter(rng), 2))


def _tile(rng: np.random.Generator, contrast: int) -> Call:
    return call(noise(rng, 13, 16, 3, contrast=contrast), bing.binarise_filter(random_filter(rng), 2))


def _channels(rng: np.random.Generator) -> Call:
    thumbnail, lattice, _ = _windows(rng)
    return call(thumbnail, lattice.resampling)


def _shortlist(rng: np.random.Generator) -> Call:
    # Halves tie often, and add without rounding.
    return call(rng.integers(-12, 0, (7, 10)) / 2, SPREAD, candidates=30)


def _choice(rng: np.random.Generator, count: int, reach: float) -> Call:
    return call(random_boxes(rng, 48), rng.normal(0, reach, 48).round(1), SPREAD, count)


def _proposals(rng: np.random.Generator) -> Call:
    return call(*_windows(rng), SPREAD, 20, candidates=32)


TWINS: list[Twin] = [
    Twin(bing.normed_gradients, "Hu 1", seeded(_gradients, contrast=CONTRASTS), EXACT),
    Twin(bing.window_scores, "Hu 1, 2", seeded(_scores), STEP),
    Twin(bing.calibrate, "Hu 3", seeded(lambda rng: call(*rng.normal(size=(3, 7)))), STEP),
    Twin(bing.binary_scores, "Hu 1", seeded(_bits), STEP),
    Twin(bing.score_tile, "Hu 1", seeded(_tile, contrast=CONTRASTS), whole_run(1e-6)),
    Twin(sharp.gradient_channels, "proposals", seeded(_channels), STEP),
    Twin(sharp.score_windows, "Hu 1, 3", seeded(lambda rng: call(*_windows(rng))), whole_run(1e-4)),
    Twin(sharp.shortlist, "proposals", seeded(_shortlist), EXACT),
    Twin(
        sharp.choose_covering,
        "proposals",
        seeded(_choice, count=st.sampled_from([30, 0, 48, 60]), reach=st.sampled_from([2.0, 100.0])),
        STEP,
    ),
    Twin(sharp.propose_windows, "proposals", seeded(_proposals), STEP),
]
