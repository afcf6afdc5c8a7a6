"""A run's replay as an MP4 or GIF file."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sensor_sim.errors import InputError
from sensor_sim.files import atomic_file, refuse_to_overwrite
from sensor_sim.report.charts import INK
from sensor_sim.report.replay import replay_of
from sensor_sim.results.stored import Stored

_PANEL_PX, _LINE_PX = 480, 26
_RATES_HZ = (2, 30)
"""Within these, the video keeps the footage's pace."""
_COLOURS = ("#ffe14d", "#5ff2b8", "#7fd0ff", "#ff9ecb", "#ffb266", "#c9b3ff")
_TITLES = ("Scene, with full readout's answer", "Read in this frame", "Rebuilt on the host, with its answer")
_FONT = ImageFont.load_default(14)


def save_replay(folder: str | Path, path: str | Path) -> Path:
    """Write the replay of the run in `folder` to a new `.mp4` or `.gif` file."""
    stored, path = Stored(Path(folder)), Path(path)
    encode = {".mp4": _write_mp4, ".gif": _write_gif}.get(path.suffix.lower())
    if encode is None:
        raise InputError(f"{path}: a replay is saved as .mp4 or .gif.")
    refuse_to_overwrite(path)
    run = stored.run()
    shown = replay_of(stored, stored.table("frames")).frames
    if not shown:
        raise InputError(f"{folder} kept no pictures. Run it again without --no-report.")
    scale = _PANEL_PX / max(shown[0]["width"], shown[0]["height"])
    height = 2 * max(1, round(shown[0]["height"] * scale / 2))  # H.264 needs even sides
    rate_hz = np.clip(len(shown) / run.duration_s if run.source.kind == "clip" else 0, *_RATES_HZ)
    with atomic_file(path) as staging:
        encode([_picture(frame, height) for frame in shown], round(rate_hz), staging)
    return path


def _opened(text: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(text))).convert("RGBA")


def _picture(frame: dict[str, Any], height: int) -> Image.Image:
    zoom = min(_PANEL_PX / frame["width"], height / frame["height"])
    size = max(1, round(frame["width"] * zoom)), max(1, round(frame["height"] * zoom))
    scene, sensed = (_opened(frame[key]).resize(size) for key in ("scene_jpeg", "sensed_jpeg"))
    plan_size = tuple(round(side * zoom) + 1 for side in frame["plan_size"])
    plan = _opened(frame["plan_png"]).resize(plan_size, Image.Resampling.NEAREST).crop((0, 0, *size))
    read = Image.alpha_composite(sensed, plan)
    _draw_answer(scene, frame.get("full_answer"), zoom)
    _draw_answer(sensed, frame.get("answer"), zoom)

    picture = Image.new("RGB", (3 * _PANEL_PX, height + 2 * _LINE_PX), INK)
    pen = ImageDraw.Draw(picture)
    for place, (title, panel) in enumerate(zip(_TITLES, (scene, read, sensed), strict=True)):
        picture.paste(panel, (place * _PANEL_PX, _LINE_PX))
        heading = title if "answer" in frame else title.partition(",")[0]
        pen.text((place * _PANEL_PX + 6, 5), heading, font=_FONT)
    pen.text((6, height + _LINE_PX + 5), frame["status"].replace("µ", "u"), font=_FONT)  # the font has no µ
    return picture


def _draw_answer(panel: Image.Image, answer: dict[str, Any] | None, zoom: float) -> None:
    pen = ImageDraw.Draw(panel)

    def tag(x: float, y: float, text: str, colour: str) -> None:
        pen.text((max(x, 2), max(y - 17, 0)), text, colour, _FONT, stroke_width=2, stroke_fill=INK)

    for box in answer["boxes"] if answer else ():
        x, y, width, height = np.multiply(box["xywh"], zoom)
        colour = _COLOURS[(box["track_id"] or 0) % len(_COLOURS)]
        pen.rectangle((x, y, x + width, y + height), outline=colour, width=2)
        tag(x, y, box["label"] if box["track_id"] is None else str(box["track_id"]), colour)
    if answer and answer["label"] is not None:
        tag(0, 0, answer["label"], _COLOURS[0])


def _write_gif(pictures: Sequence[Image.Image], rate_hz: int, path: Path) -> None:
    first, *others = (picture.quantize(method=Image.Quantize.FASTOCTREE) for picture in pictures)
    first.save(path, "GIF", save_all=True, append_images=others, duration=1000 / rate_hz, loop=0)


def _write_mp4(pictures: Sequence[Image.Image], rate_hz: int, path: Path) -> None:
    with path.open("wb") as file, av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", rate_hz, {"preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = *pictures[0].size, "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
