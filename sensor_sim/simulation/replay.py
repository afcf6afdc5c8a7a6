"""Small pictures of some frames, for the report's replay."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from sensor_sim.host.canvas import Canvas
from sensor_sim.scenes.contract import Clip

MAX_FRAMES, _MIN_FRAMES = 60, 12
_MAX_PIXELS = 40_000_000
_LONG_SIDE = 480


def chosen_frames(clips: Sequence[Clip]) -> frozenset[int]:
    """Counted through all clips. Fewer are chosen when they are large, as each is drawn at full size."""
    total, pixels = sum(clip.frame_count for clip in clips), clips[0].height * clips[0].width
    count = min(total, MAX_FRAMES, max(_MIN_FRAMES, _MAX_PIXELS // pixels))
    return frozenset(np.linspace(0, total - 1, count).round().astype(int).tolist())


def _jpeg_base64(pixels: np.ndarray) -> str:
    image = Image.fromarray(pixels if pixels.dtype == np.uint8 else (pixels >> 8).astype(np.uint8))
    image = image.reduce(-(-max(image.size) // _LONG_SIDE))
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=80 if max(image.size) > 128 else 95)
    return base64.b64encode(encoded.getvalue()).decode()


def snapshot(clip: str, frame: int, scene: np.ndarray, canvas: Canvas) -> dict[str, Any]:
    # A frame that delivered nothing is scored on the last one that did.
    shown = max(int(canvas.samples.frame.max()), 0)
    return {
        "clip": clip,
        "frame": frame,
        "height": scene.shape[0],
        "width": scene.shape[1],
        "scene_jpeg": _jpeg_base64(scene),
        "sensed_jpeg": _jpeg_base64(canvas.picture(shown, onlooker=True)),
    }
