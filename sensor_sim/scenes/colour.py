"""HDR curves and wide primaries, converted to the sRGB that a scene is made of. The codes are H.273's."""

from functools import cache

import numpy as np

from sensor_sim.srgb import linear_to_srgb, srgb_to_linear

_LINEAR, _PQ, _HLG = 8, 16, 18
# Diffuse white, from ITU-R BT.2408.
_PQ_WHITE_NITS, _HLG_WHITE_SIGNAL = 203, 0.75
_KNEE = 0.8
"""Light above this share of diffuse white is compressed, so that highlights keep some detail."""

_D65 = (0.3127, 0.3290)
_SRGB_XY = ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060))
_P3_XY = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
_WIDE_XY = {9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)), 11: _P3_XY, 12: _P3_XY}


def needs_converting(curve: int, primaries: int) -> bool:
    """Ordinary video is within a few percent of sRGB, and is shown as such everywhere."""
    return curve in (_LINEAR, _PQ, _HLG) or primaries in _WIDE_XY


def to_srgb(pixels: np.ndarray, curve: int, primaries: int) -> np.ndarray:
    """From uint16 to uint16."""
    light = _light(curve).take(pixels)
    if primaries in _WIDE_XY:
        light = (light.reshape(-1, 3) @ _to_srgb_primaries(primaries)).reshape(light.shape)
    if curve in (_PQ, _HLG):
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2]).clip(_KNEE)
        over = peak - _KNEE
        light *= ((_KNEE + over / (1 + over / (1 - _KNEE))) / peak)[..., None]
    return encode_light(light)


def encode_light(light: np.ndarray) -> np.ndarray:
    """Linear light in 0..1 as uint16 sRGB."""
    return srgb_codes().take(full_scale(light))


def full_scale(values: np.ndarray) -> np.ndarray:
    """0..1 as uint16."""
    return (values.clip(0, 1) * 65535 + 0.5).astype(np.uint16)


@cache
def srgb_codes() -> np.ndarray:
    """The 16-bit sRGB value of each 16-bit level of light."""
    return full_scale(linear_to_srgb(np.linspace(0, 1, 65536)))


@cache
def _light(curve: int) -> np.ndarray:
    """Of each 16-bit value, with diffuse white at 1."""
    signal = np.linspace(0, 1, 65536)
    if curve == _PQ:
        signal = _pq_nits(signal) / _PQ_WHITE_NITS
    elif curve == _HLG:
        signal = _hlg_scene_light(signal) / _hlg_scene_light(np.array(_HLG_WHITE_SIGNAL))
    elif curve != _LINEAR:
        signal = srgb_to_linear(signal)
    return signal.astype(np.float32)


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    """ITU-R BT.2100, table 4."""
    root = signal ** (1 / 78.84375)
    return 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_scene_light(signal: np.ndarray) -> np.ndarray:
    """ITU-R BT.2100, table 5. A sensor sees the scene, so a display's gamma is left out."""
    highlights = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, highlights)


@cache
def _to_srgb_primaries(primaries: int) -> np.ndarray:
    """Multiplies rows of RGB from the right."""

    def to_xyz(corners: tuple[tuple[float, float], ...]) -> np.ndarray:
        columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*corners, _D65)]).T
        return columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3])

    return np.linalg.solve(to_xyz(_SRGB_XY), to_xyz(_WIDE_XY[primaries])).T.astype(np.float32)
