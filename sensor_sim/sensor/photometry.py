"""From scene light to electrons and from codes back to display values."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenario.sensor import SensorSettings
from sensor_sim.srgb import linear_to_srgb, srgb_to_linear

PHOTONS_PER_LUX_M2_S = 4.09e15  # at 555 nm, where a watt is 683 lumens; taken for each colour of white light
MAX_ANALOG_GAIN = 16
_GAIN_BEFORE_TIME = 8  # auto-exposure lengthens a short exposure only to keep the gain from passing this
_DARK_REFERENCE_C = 30
_DARK_DOUBLING_C = 8  # EMVA 1288 reference simulator


def white_e_per_s(sensor: SensorSettings) -> float:
    """Photocurrent of a pixel that sees a white matte surface: the lens passes E / (4 N^2)."""
    pixel = sensor.pixel
    colours = 3 if sensor.color == "mono" else 1  # no filter in the way
    lux_on_sensor = sensor.illuminance / (4 * pixel.f_number**2)
    return lux_on_sensor * PHOTONS_PER_LUX_M2_S * colours * pixel.pitch**2 * pixel.quantum_efficiency


def exposure_s(
    sensor: SensorSettings, frame_time_s: float, room_s: float = 0, shown_white_e_per_s: float | None = None
) -> float:
    """The fixed exposure, or else a short one that grows in the dark as far as the frame has room."""
    if sensor.exposure and sensor.exposure > frame_time_s * (1 + 1e-9):
        raise InputError(
            f"sensor.exposure is {sensor.exposure:g} s, longer than a frame of {frame_time_s:g} s."
        )
    gain, well_e = sensor.adc.gain_dn_per_e, sensor.pixel.full_well_e
    range_e = min(2**sensor.adc.bits * 63 / 64 / gain, well_e) if gain else well_e
    saturating_s = range_e / (shown_white_e_per_s or white_e_per_s(sensor))
    short_s = min(0.01, frame_time_s / 4, saturating_s)
    # If the read leaves next to no room, frames are dropped whatever the exposure.
    longest_s = room_s if room_s > short_s / 4 else short_s
    return sensor.exposure or min(max(short_s, saturating_s / _GAIN_BEFORE_TIME), longest_s)


def brightened_levels(ratio: float) -> np.ndarray:
    """What each 8-bit sRGB level becomes in `ratio` times the light."""
    return np.rint(255 * linear_to_srgb(ratio * srgb_to_linear(np.arange(256) / 255))).astype(np.uint8)


@dataclass(frozen=True)
class Response:
    """The operating point of the pixels and converters at one exposure."""

    exposure_s: float
    white_e: float
    """Of a white surface in the scene. Only the pixels know it."""
    dark_e: float
    """Mean dark electrons, which the black-level loop takes out before the converter."""
    range_e: float
    """Electrons between the black level and the converter's top code."""
    shown_white_e: float
    """Electrons that reach the top code after the digital gain."""
    brim_e: float
    """Electrons that a full pixel reads as, at the least."""
    black_code: int
    top_code: int
    companded: bool

    @classmethod
    def of(
        cls, sensor: SensorSettings, exposure_s: float, shown_white_e_per_s: float | None = None
    ) -> Response:
        """The gain puts `shown_white_e_per_s` at the top code, unless the pixels are full before that."""
        pixel, adc, noise = sensor.pixel, sensor.adc, sensor.noise
        white_e = white_e_per_s(sensor) * exposure_s
        wanted_e = shown_white_e_per_s * exposure_s if shown_white_e_per_s else white_e
        warming = 2 ** ((pixel.temperature_c - _DARK_REFERENCE_C) / _DARK_DOUBLING_C)
        dark_e = pixel.dark_current_e_per_s * warming * exposure_s * noise.dark
        companded = adc.transfer == "srgb" if adc.transfer else noise.ideal
        top_code = 2**adc.bits - 1
        black_code = 0 if companded or noise.ideal else 2**adc.bits // 64  # keeps noise below black
        lowest_range_e = 0 if noise.ideal else pixel.full_well_e / MAX_ANALOG_GAIN
        range_e = min(max(wanted_e, lowest_range_e), pixel.full_well_e)
        if adc.gain_dn_per_e:
            range_e = (top_code - black_code) / adc.gain_dn_per_e
        shown_white_e = min(wanted_e, range_e, pixel.full_well_e)
        spread_e = math.hypot(pixel.read_noise_e * noise.read, pixel.dsnu_e * noise.dsnu)
        brim_e = pixel.full_well_e - dark_e - 4 * spread_e
        return cls(
            exposure_s, white_e, dark_e, range_e, shown_white_e, brim_e, black_code, top_code, companded
        )

    @property
    def shown_white_e_per_s(self) -> float:
        return self.shown_white_e / self.exposure_s

    @property
    def digital_gain(self) -> float:
        return self.range_e / self.shown_white_e

    @cached_property
    def gained_codes(self) -> np.ndarray:
        """What the digital gain makes of each of the converter's codes."""
        return self.brightened_codes(self.digital_gain)

    @cached_property
    def saturated_code(self) -> int:
        """After the digital gain, the lowest code of a pixel that is full or past the top."""
        brim = self._codes(np.array(self.brim_e / self.range_e))
        return int(self._codes(self.linear(brim) * self.digital_gain))

    def linear(self, codes: np.ndarray) -> np.ndarray:
        """0 at the black level and 1 at the top code."""
        level = (codes.astype(float) - self.black_code) / (self.top_code - self.black_code)
        return srgb_to_linear(level) if self.companded else level

    def brightened_codes(self, ratio: float) -> np.ndarray:
        """What each code becomes in `ratio` times the light."""
        return self._codes(ratio * self.linear(np.arange(self.top_code + 1)))

    def display_values(self) -> np.ndarray:
        """Each code as an sRGB value in 0..255."""
        return (255 * linear_to_srgb(self.linear(np.arange(self.top_code + 1)))).astype(np.float32)

    def _codes(self, linear: np.ndarray) -> np.ndarray:
        level = linear_to_srgb(linear) if self.companded else linear
        codes = np.rint(self.black_code + level * (self.top_code - self.black_code))
        return codes.clip(0, self.top_code).astype(np.uint16)


def tone_curve(sensor: SensorSettings) -> np.ndarray:
    """Each code as an sRGB value in 0..255. It is the same at every exposure."""
    return Response.of(sensor, exposure_s=1).display_values()
