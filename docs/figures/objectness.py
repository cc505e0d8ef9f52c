"""The filters of the two objectness models that ship in the package."""

import numpy as np
from drawing import new_figure, save, show

from eigenvote.objectness.api import shipped_objectness
from reference.objectness.bing import binarise_filter

omega = shipped_objectness("paper").filter
positive, weights = binarise_filter(omega, 2)
default = shipped_objectness("default").filter
panels = {
    "paper: ω": omega,
    "paper: ω from\ntwo binary bases": np.tensordot(weights, 2 * positive - 1, axes=1),
    "default:\ncoarse |gx|": default[0],
    "default:\ncoarse |gy|": default[1],
    "default:\nfine |gx|": default[2],
    "default:\nfine |gy|": default[3],
}
reaches = [np.abs(omega).max()] * 2 + [np.abs(default).max()] * 4
figure, row = new_figure(1, len(panels), 8.4, 2.0)
for axes, (title, values), reach in zip(row, panels.items(), reaches, strict=True):
    show(axes, values, title, cmap="RdBu_r", vmin=-reach, vmax=reach)
save(figure, "objectness")
