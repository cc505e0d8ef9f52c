"""The paper's 32 feature channels."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxcore.forest.filters import box_sum, orientation_weights
from jaxcore.fusion import apart
from jaxcore.gathers import take
from jaxcore.squares import over_squares


def lab(rgb: Array) -> Array:
    # Tables made in float64 while tracing keep the device's `pow` out of the result.
    level, share = np.arange(256) / 255, np.arange(4096) / 4095
    gamma = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    root = np.where(share <= 0.008856, 7.787 * share + 16 / 116, np.cbrt(share))
    r, g, b = take(np.rint(4095 * gamma).astype(np.int32), jnp.moveaxis(rgb, -1, 0).astype(jnp.int32))
    xyz = jnp.stack([444 * r + 385 * g + 195 * b, 218 * r + 732 * g + 74 * b, 18 * r + 112 * g + 894 * b])
    fx, fy, fz = apart(lambda xyz: take(np.rint(4096 * root).astype(np.int32), xyz >> 10), xyz)
    centred = (jnp.stack([296 * fy, 500 * (fx - fy), 200 * (fy - fz)]) + 2048) >> 12
    return jnp.clip(centred + jnp.array([-41, 128, 128])[:, None, None], 0, 255)


@jax.jit
def paper_channels(rgb: Array) -> Array:
    r, g, b = jnp.moveaxis(rgb, -1, 0).astype(jnp.int32)
    grey = apart(lambda: ((77 * r + 150 * g + 29 * b) >> 8).astype(jnp.int16))
    down = grey[:-2] + 2 * grey[1:-1] + grey[2:]
    across = grey[:, :-2] + 2 * grey[:, 1:-1] + grey[:, 2:]
    ix, iy = (down[:, 2:] - down[:, :-2]) >> 2, (across[2:] - across[:-2]) >> 2
    ixx = (down[:, 2:] - 2 * down[:, 1:-1] + down[:, :-2]) >> 2
    iyy = (across[2:] - 2 * across[1:-1] + across[:-2]) >> 2
    bins = box_sum(apart(lambda: orientation_weights(ix, iy, bins=9) >> 4), side=5) >> 3
    groups = (lab(rgb)[:, 3:-3, 3:-3], jnp.abs(jnp.stack([ix, iy, ixx, iyy]))[:, 2:-2, 2:-2], bins)
    plain = apart(lambda: jnp.concatenate([jnp.minimum(group, 255).astype(jnp.uint8) for group in groups]))
    return jnp.concatenate([over_squares(jnp.maximum, plain, 5), over_squares(jnp.minimum, plain, 5)])
