"""What Hu's section 3 implies, stated without the help of either twin."""

import math
from collections import Counter
from itertools import combinations

import numpy as np

from conformance.checks import EXACT, STEP, Law, Run, Tolerance, call, difference, excess, seeded, whole_run
from conformance.twins.forest import TWINS
from reference.arrays import Bytes, Flags, Floats, Integers
from reference.forest.descent import descend
from reference.forest.modes import mean_shift
from reference.forest.records import PAPER_HALO, PaperTile, Patches, Trees, Trials
from reference.forest.splits import split_uncertainties
from reference.forest.sweep import paper_hough
from reference.forest.votes import cast_votes, leaf_stamp, smooth

# The twins' own inputs have the shapes that are compiled already.
_INPUTS = {twin.function: twin.inputs for twin in TWINS}


def _code_length(labels: Flags) -> float:
    """Eq. 4 is the length, in nats, of the best code for the labels."""
    return -sum(count * math.log(count / len(labels)) for count in Counter(labels.tolist()).values())


def _scatter(offsets: Integers) -> float:
    """Eq. 6 needs no mean: it is the sum of the squared distances between pairs, over the count."""
    return sum(math.dist(*pair) ** 2 for pair in combinations(offsets.tolist(), 2)) / max(len(offsets), 1)


def splits_leave_the_code_length_or_the_scatter(
    run: Run, patches: Patches, order: Integers, trials: Trials
) -> float:
    actual, errors = run(split_uncertainties, patches, order, trials), []
    for node, (start, stop) in enumerate(trials.spans):
        features, c, d = (field[order[start:stop]] for field in patches)
        expected = []
        for p, q, tau in zip(
            trials.first[node], trials.second[node], trials.thresholds[node, 0], strict=True
        ):
            right = np.array([int(patch[p]) - int(patch[q]) >= tau for patch in features], bool)
            parts = [
                _scatter(d[side & c]) if trials.by_offset[node] else _code_length(c[side])
                for side in (right, ~right)
            ]
            expected.append(sum(parts) if 0 < right.sum() < len(right) else np.inf)
        errors.append(difference(actual[node, 0] + 1, np.add(expected, 1.0)))
    return max(errors)


def no_split_raises_either_uncertainty(run: Run, patches: Patches, order: Integers, trials: Trials) -> float:
    actual, errors = run(split_uncertainties, patches, order, trials), []
    for left_over, span, by_offset in zip(actual, trials.spans, trials.by_offset, strict=True):
        rows = order[slice(*span)]
        c, d = patches.is_object[rows], patches.offsets[rows]
        whole = _scatter(d[c]) if by_offset else _code_length(c)
        errors.append(excess(left_over[np.isfinite(left_over)], whole))
    return max(errors)


def a_leafs_number_spells_the_answers_on_its_way(run: Run, features: Bytes, trees: Trees) -> float:
    """Read from the leaf upwards: a node is odd just if its parent's test held."""
    leaves, width = run(descend, features, trees), trees.first.shape[1]
    wrong = 0
    for (tree, patch), leaf in np.ndenumerate(leaves):
        node = leaf - tree * width + width
        wrong += not width <= node < 2 * width
        while 1 < node < 2 * width:
            node, went_right = divmod(node, 2)
            p, q, tau = (table[tree, node] for table in trees)
            wrong += (int(features[patch, p]) - int(features[patch, q]) >= tau) != went_right
    return float(wrong)


def vote_mass_is_conserved(run: Run, leaves: Integers, present: Flags, stamps: Integers) -> float:
    cast = stamps.sum(axis=(1, 2))[leaves][:, present].sum()
    return difference(run(cast_votes, leaves, present, stamps).sum(), cast)


def votes_land_at_y_minus_d(run: Run, leaves: Integers, present: Flags, stamps: Integers) -> float:
    """With two offsets to a leaf, and a C_L of 2 in fixed point, each vote adds exactly 1."""
    half = np.array(stamps.shape[1:]) // 2
    offsets = stamps[:, :2, :2] % (2 * half + 1) - half
    own = np.array([leaf_stamp(2, D_L, (stamps.shape[1], stamps.shape[2])) for D_L in offsets], stamps.dtype)
    expected = np.zeros(present.shape + 2 * half, int)
    for y in np.argwhere(present):
        for d in offsets[leaves[:, y[0], y[1]]].reshape(-1, 2):
            expected[tuple(y - d + half)] += 1
    return difference(run(cast_votes, leaves, present, own), expected)


def smoothing_keeps_mass_and_centre_and_adds_sigma_squared(run: Run, hough: Floats, *, sigma: float) -> float:
    def moments(image: Floats) -> tuple[float, Floats, Floats]:
        places = np.indices(image.shape).reshape(2, -1).T - (np.array(image.shape) - 1) / 2
        mean = np.average(places, 0, image.ravel())
        return image.sum(), mean, np.average((places - mean) ** 2, 0, image.ravel())

    (mass, centre, spread), after = moments(hough), moments(run(smooth, hough, sigma=sigma))
    # Cutting the Gaussian off at 3σ takes up to 3 % of its variance.
    widened = difference(after[2] - spread, np.full(2, sigma**2))
    return max(difference((after[0], after[1] + 1), (mass, centre + 1)), widened - 0.03)


def mean_shift_finds_the_middle_of_a_blob(run: Run, middles: Floats) -> float:
    """Between two cells, symmetry fixes where the mode is."""
    cells = np.moveaxis(np.indices((7, 7)), 0, -1) - 3
    blobs = np.exp(-np.square(cells - middles[:, None, None]).sum(axis=-1) / 0.5)
    return difference(run(mean_shift, blobs, bandwidth=1.3), middles)


def a_shifted_image_gives_a_shifted_hough_image(
    run: Run, tile: PaperTile, trees: Trees, stamps: Integers, *, stride: int, sigma: float
) -> float:
    """Only cells that stay in the tile vote, and the tile moves by one cell, down and across."""
    cell = (len(tile.pixels) - 2 * PAPER_HALO) // len(tile.present)
    present = tile.present.copy()
    present[-1], present[:, -1] = False, False
    moved = PaperTile(np.roll(tile.pixels, (cell, cell), (0, 1)), np.roll(present, (1, 1), (0, 1)))
    before, after = (
        run(paper_hough, piece, trees, stamps, stride=stride, sigma=sigma)
        for piece in (PaperTile(tile.pixels, present), moved)
    )
    return difference(after[1:, 1:], before[:-1, :-1])


_MIDDLES = seeded(lambda rng: call(rng.choice([-0.5, 0.5], (4, 2))))

LAWS: list[Law] = [
    Law(splits_leave_the_code_length_or_the_scatter, "Hu 4, 5, 6", _INPUTS[split_uncertainties], STEP),
    Law(no_split_raises_either_uncertainty, "Hu 4, 5, 6", _INPUTS[split_uncertainties], STEP),
    Law(a_leafs_number_spells_the_answers_on_its_way, "routes", _INPUTS[descend], EXACT),
    Law(vote_mass_is_conserved, "votes", _INPUTS[cast_votes], EXACT),
    Law(votes_land_at_y_minus_d, "votes", _INPUTS[cast_votes], EXACT),
    Law(smoothing_keeps_mass_and_centre_and_adds_sigma_squared, "votes", _INPUTS[smooth], STEP),
    Law(a_shifted_image_gives_a_shifted_hough_image, "votes", _INPUTS[paper_hough], whole_run(1e-5)),
    Law(mean_shift_finds_the_middle_of_a_blob, "maxima", _MIDDLES, Tolerance(1e-6, np.float64)),
]
