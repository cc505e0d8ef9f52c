"""The paper's eigenspace from training views, and the windows on which its threshold is chosen."""

import numpy as np

from eigenvote.data.examples import Examples
from eigenvote.data.scenes import background_boxes, load_scenes
from eigenvote.eigenspace.pca import centre, principal_components
from eigenvote.errors import InputError
from eigenvote.progress import track
from eigenvote.resampling import to_grey
from eigenvote.sizes import Sizes
from eigenvote.windows import cut
from reference.arrays import Bytes, Flags
from reference.eigenspace.records import Eigenspace

LEAST_SPREAD = 4.0
"""A floor for σt, in grey levels: it is zero when the basis spans the views, yet cameras have noise."""
LEAST_VARIANCE = 1 / 12
"""That of rounding to whole grey levels."""
TRIAL_OBJECTS = 128
TRIAL_BACKGROUNDS = 1024
MOST_HIDDEN = 0.5


def cut_views(examples: Examples, window: tuple[int, int]) -> tuple[Bytes, Flags]:
    """Each object in grey at the window's size, and the pixels of it that are wholly object."""
    views, masks = [], []
    for photo in track([photo for photo in examples.photos if len(photo.boxes)], "Cutting views"):
        grey = to_grey(photo.load())
        for index, box in enumerate(photo.boxes):
            views.append(cut(grey, box, *window))
            mask = photo.mask(index)
            masks.append(
                np.ones(window[::-1], bool) if mask is None else cut(mask * np.uint8(255), box, *window) > 250
            )
    if not any(mask.any() and np.ptp(view[mask]) > 0 for view, mask in zip(views, masks, strict=True)):
        raise InputError(
            "every example is flat or transparent, so there is nothing to learn. Check the crops."
        )
    return np.array(views), np.array(masks)


def learn_eigenspace(
    views: np.ndarray, masks: Flags, components: int, gaussian_prior: bool = False
) -> Eigenspace:
    """μ, U and λ of (K, h, w) views (Dahyot eq. 1 and section 6), with the σ of eq. 3 and σt, in float64."""
    mean, centred = centre(views, masks)
    samples = centred.reshape(len(views), -1)
    pixels = samples.shape[1]
    basis, variances = principal_components(samples, min(components, pixels - 1))
    if not len(variances):
        # Identical views span nothing. Brightness is the one change that is safe to allow.
        basis, variances = np.full((pixels, 1), pixels**-0.5), np.zeros(1)
    errors = np.square(samples - samples @ basis @ basis.T).sum(axis=1)
    variances = np.maximum(variances, LEAST_VARIANCE)
    return Eigenspace(
        mean,
        basis,
        variances,
        residual_variance=np.maximum(errors.mean() / (pixels - len(variances)), LEAST_VARIANCE),
        spread=np.maximum(np.sqrt(errors.max() / pixels), LEAST_SPREAD),
        prior=gaussian_prior / variances,
    )


def trial_windows(examples: Examples, sizes: Sizes, rng: np.random.Generator) -> tuple[Bytes, Bytes]:
    """Objects on clutter and partly hidden, and windows of background, which include every flat grey."""
    scenes = load_scenes(examples, sizes, rng)
    flat = np.arange(0, 256, 4, dtype=np.uint8)[:, None, None] * np.ones(sizes.window[::-1], np.uint8)
    places = background_boxes(scenes, TRIAL_BACKGROUNDS, rng)
    background = np.array([*flat, *(to_grey(cut(scene.pixels, box, *sizes.window)) for scene, box in places)])
    labelled = [(scene, box) for scene in scenes for box in scene.boxes]
    rows, columns = np.indices(sizes.window[::-1])
    objects = []
    for index in np.resize(rng.permutation(len(labelled)), TRIAL_OBJECTS):
        scene, box = labelled[index]
        heading = rng.uniform(0, 2 * np.pi)
        depth = np.cos(heading) * columns + np.sin(heading) * rows
        hidden = depth < np.quantile(depth, rng.uniform(0, MOST_HIDDEN))
        objects.append(
            np.where(hidden, rng.choice(background), to_grey(cut(scene.pixels, box, *sizes.window)))
        )
    return np.array(objects), background
