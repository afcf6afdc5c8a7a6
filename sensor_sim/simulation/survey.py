"""Remembers which clips are well exposed throughout, so that a yardstick of power need not decode them again.

Nothing here reaches a policy or a consumer. It only foretells that auto-exposure would have stayed put.
"""

from collections.abc import Iterator
from weakref import WeakSet

from sensor_sim.scenes.contract import Clip, Frame
from sensor_sim.sensor.exposure import WELL_EXPOSED
from sensor_sim.sensor.photometry import Response
from sensor_sim.srgb import linear_light

_MARGIN = 1.25  # for what the meter's patches, noise and rounding make of a frame's mean
_SIDE = 32
_steady: WeakSet[object] = WeakSet()


def surveyed_frames(clip: Clip) -> Iterator[Frame]:
    (low, high), steady = WELL_EXPOSED, True
    for count, frame in enumerate(clip.frames(), start=1):
        some = frame.pixels[:: -(-clip.height // _SIDE), :: -(-clip.width // _SIDE)]
        means = linear_light(some.dtype).take(some).reshape(-1, 3).sum(axis=0) * (3 / some.size)
        steady = steady and bool(low * _MARGIN < means.min() and means.max() < high / _MARGIN)
        if steady and count == clip.frame_count:
            _steady.add(clip.frames)
        yield frame


def leaves_exposure_alone(clip: Clip, response: Response, read_noise_e: float) -> bool:
    """For full readout. False if in doubt, such as where the codes are too coarse or noisy to tell."""
    code_e = response.range_e / response.top_code
    return clip.frames in _steady and response.shown_white_e > max(200 * code_e, 20 * read_noise_e)
