"""Runs that would exhaust memory or the clock are refused before they start."""

from sensor_sim.clock import MAX_DAYS, S_PER_DAY
from sensor_sim.errors import InputError
from sensor_sim.scenes.contract import Source

MAX_PATCHES = 2_500_000
"""Of one frame: 4K in patches of 2 fits."""
MAX_PLAN_BYTES = 4_000_000_000
"""`readout` has a byte for each patch of each frame: an hour of 4K at 30 Hz in patches of 16 fits."""


def check_limits(source: Source, patch: int) -> None:
    plan_bytes = 0
    for clip in source.clips:
        patches = -(-clip.height // patch) * -(-clip.width // patch)
        plan_bytes += patches * clip.frame_count
        if patches > MAX_PATCHES:
            raise InputError(
                f"sensor.patch: {clip.width}x{clip.height} pixels make {patches:,} patches of {patch}, "
                f"and the limit is {MAX_PATCHES:,}."
            )
        if (days := clip.frame_count / clip.frame_rate_hz / S_PER_DAY) > MAX_DAYS:
            raise InputError(
                f"source.frames: at its frame rate {clip.name} lasts {float(days):,.0f} days, "
                f"and the limit is {MAX_DAYS} days."
            )
    if plan_bytes > MAX_PLAN_BYTES:
        raise InputError(
            f"source.frames: the frames hold {plan_bytes:,} patches in all, and the limit is "
            f"{MAX_PLAN_BYTES:,}. Use fewer frames or a larger sensor.patch."
        )
