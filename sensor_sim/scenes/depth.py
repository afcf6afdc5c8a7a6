"""Raw-like data, whose depth and transfer only the scenario can state."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.catalog import Footage, Size
from sensor_sim.scenes.colour import encode_light, full_scale

_MOST_SENSOR_BITS = 14
_LOOKS = 5  # frames, spread over the clip, whose values are checked


def as_stated(footage: Footage, kept: range, settings: SourceSettings, name: str) -> Footage:
    """The footage in sRGB that fills its type. Where that needs a guess, the scenario is asked instead."""
    bits, stated_bits = footage.bits, settings.bit_depth
    if bits is None and settings.transfer is None:
        raise InputError(
            f"source.transfer: {name} holds floating-point values. Set this key to linear if they are "
            "proportional to light, or to srgb if they are ready for a screen. White is 1."
        )
    if bits and stated_bits and stated_bits > bits:
        raise InputError(f"source.bit_depth is {stated_bits}, but {name} has only {bits} bits.")
    white = 1.0 if stated_bits is None else (2**stated_bits - 1) / (2**bits - 1 if bits else 1)
    if bits in (None, 16) or white != 1:
        looks = map(_levels, footage.read(kept[:: math.ceil(len(kept) / _LOOKS)], footage.size))
        if bits is None:
            _check_white(looks, white, name)
        else:
            _check_depth(looks, bits, stated_bits, name)
    if bits and white == 1 and settings.transfer != "linear":
        return footage
    encode = encode_light if settings.transfer == "linear" else full_scale

    def read(indices: Iterable[int], size: Size) -> Iterator[np.ndarray]:
        return (encode(_levels(pixels) / white) for pixels in footage.read(indices, size))

    return replace(footage, read=read, bits=16)


def _levels(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.dtype.kind == "f" else pixels / np.float32(np.iinfo(pixels.dtype).max)


def _check_white(looks: Iterable[np.ndarray], white: float, name: str) -> None:
    if any(np.mean(levels > white) > 0.5 for levels in looks):
        raise InputError(
            f"source.bit_depth: most of {name} is brighter than white, which is {white:g}. "
            "State the bits of its values, such as 8 for 0 to 255, or scale them to 1."
        )


def _check_depth(looks: Iterable[np.ndarray], bits: int, stated_bits: int | None, name: str) -> None:
    """Values must fit the stated depth. With none stated, they must be too large for a camera's raw data."""
    largest = 0
    for levels in looks:
        largest = max(largest, round(float(levels.max()) * (2**bits - 1)))
        if largest.bit_length() > (stated_bits or _MOST_SENSOR_BITS):
            if stated_bits is None:
                return
            raise InputError(f"source.bit_depth: {name} holds {largest}, too much for {stated_bits} bits.")
    if largest and stated_bits is None:
        likely = max(8, largest.bit_length() + largest.bit_length() % 2)
        raise InputError(
            f"source.bit_depth: {name} has room for 16 bits, but its values reach only {largest}. Set this "
            f"key to the depth of the data, such as {likely}, or to 16 if the scene is that dark. "
            "If the values are proportional to light, also set source.transfer to linear."
        )
