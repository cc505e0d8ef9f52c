"""What the default eigenspace's kernels promise, stated without the help of either twin."""

import numpy as np

from conformance.checks import STEP, Law, Run, call, difference, seeded, whole_run
from conformance.twins.matching import TWINS
from reference.arrays import Floats
from reference.matching.candidates import best_parts, coarse_scores
from reference.matching.edges import edge_features
from reference.matching.records import CELL, Banks, CoarseTile, Slices

_INPUTS = {twin.function: twin.inputs for twin in TWINS}


def edges_ignore_offset_and_follow_gain(run: Run, grey: Floats, softness: Floats) -> float:
    """Twice the contrast is as half the softness."""
    lit = np.where(grey < 0, grey, 2 * grey + 30)
    return difference(run(edge_features, lit, 2 * softness), run(edge_features, grey, softness))


def a_slope_gives_its_angle_and_the_double(run: Run, angle: float) -> float:
    """A gradient of 12 at a softness of 5 counts 12/13."""
    y, x = np.indices((7, 10))
    features = run(edge_features, 200 + 12 * (x * np.cos(angle) + y * np.sin(angle)), np.array(5.0))
    expected = [(12 / 13) ** k * part(k * angle) for k in (1, 2) for part in (np.cos, np.sin)]
    return difference(features, np.broadcast_to(np.reshape(expected, (4, 1, 1)), features.shape))


def a_shifted_image_gives_a_shifted_first_pass(
    run: Run, tile: CoarseTile, banks: Banks, softness: Floats
) -> float:
    moved = CoarseTile(np.roll(tile.grey, (CELL, 2 * CELL), (0, 1)), np.roll(tile.seen, (1, 2), (0, 1)))
    before, after = (run(coarse_scores, piece, banks, softness)[0] for piece in (tile, moved))
    return difference(after[1:, 2:], before[:-1, :-2])


def a_part_is_blind_to_what_covers_the_rest(run: Run, windows: Floats, slices: Slices) -> float:
    """No part has the last slice here, so an occluder there can be as loud as it likes."""
    slices = slices._replace(parts=slices.parts * (np.arange(slices.parts.shape[1]) < 3))
    covered = windows.copy()
    covered[:, 3:] *= -100
    return difference(run(best_parts, covered, slices), run(best_parts, windows, slices))


LAWS: list[Law] = [
    Law(edges_ignore_offset_and_follow_gain, "edges", _INPUTS[edge_features], STEP),
    Law(a_slope_gives_its_angle_and_the_double, "edges", seeded(lambda rng: call(rng.uniform(0, 7))), STEP),
    Law(a_shifted_image_gives_a_shifted_first_pass, "candidates", _INPUTS[coarse_scores], whole_run(1e-5)),
    Law(a_part_is_blind_to_what_covers_the_rest, "candidates", _INPUTS[best_parts], STEP),
]
