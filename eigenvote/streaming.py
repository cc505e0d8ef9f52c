"""Many images through one detector: decoded ahead, grouped for the devices, returned in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import PathLike
from typing import Any

from eigenvote.detections import Detections
from eigenvote.errors import InputError
from eigenvote.images import ImageLike
from eigenvote.threads import groups, ordered_map
from reference.arrays import Bytes

Decode = Callable[[ImageLike], Bytes]
DetectGroup = Callable[[Sequence[Bytes]], list[Detections]]
Outcome = Detections | InputError

WORKERS = 2
GROUP_PIXELS = 16_000_000


def stream(
    decode: Decode, detect_group: DetectGroup, images: Iterable[ImageLike], group_size: int, keep_going: bool
) -> Iterator[Outcome]:
    pool = ThreadPoolExecutor(WORKERS, "eigenvote-image")
    try:
        pending = groups(map(_snapshot, images), group_size)
        for outcomes in ordered_map(pool, partial(_outcomes, decode, detect_group), pending, 2 * WORKERS):
            for outcome in outcomes:
                if isinstance(outcome, InputError) and not keep_going:
                    raise outcome
                yield outcome
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _snapshot(image: Any) -> Any:
    """Video readers refill one buffer, which would change under a frame that is still waiting."""
    return image if isinstance(image, str | PathLike) or not hasattr(image, "copy") else image.copy()


def _outcomes(decode: Decode, detect_group: DetectGroup, images: list[ImageLike]) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    decoded: dict[int, Bytes] = {}
    for index, image in enumerate(images):
        try:
            decoded[index] = decode(image)
        except InputError as error:
            outcomes[index] = error
        if decoded and (index == len(images) - 1 or sum(p.size for p in decoded.values()) > GROUP_PIXELS):
            outcomes.update(zip(decoded, _detected(detect_group, list(decoded.values())), strict=True))
            decoded = {}
    return [outcomes[index] for index in range(len(images))]


def _detected(detect_group: DetectGroup, images: list[Bytes]) -> Sequence[Outcome]:
    try:
        return detect_group(images)
    except InputError as error:
        if len(images) == 1:
            return [error]
        return [outcome for pixels in images for outcome in _detected(detect_group, [pixels])]
