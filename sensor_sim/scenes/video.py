"""Video files, streamed through PyAV."""

import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from sensor_sim.errors import InputError
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.scenes.catalog import Footage, Size, check_size
from sensor_sim.scenes.colour import needs_converting, to_srgb
from sensor_sim.scenes.folders import files_in
from sensor_sim.scenes.video_files import opened, packets, pictures, prepared
from sensor_sim.scenes.video_scan import Scan, scan

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts"}
    | {".webm", ".wmv", ".y4m", ".264", ".265", ".asf", ".dv", ".h264", ".h265", ".hevc", ".mjpeg"}
    | {".mjpg", ".mxf", ".ogv", ".vob"}
)


def videos_in(folder: Path) -> list[Path]:
    return files_in(folder, VIDEO_SUFFIXES)


def video_footage(path: Path, settings: SourceSettings) -> Footage:
    """Upright, with square pixels, in sRGB. The frames that `settings` uses are checked for damage first."""
    found = scan(path, settings.skip, 1 if settings.freeze else settings.frames)
    stored, times, turn = found.format, found.timeline, found.format.orientation
    own_size = turn.size((stored.height, stored.square_width))
    check_size(own_size, path)
    # A stated transfer overrides the file's own.
    converted = not settings.transfer and needs_converting(stored.curve, stored.primaries)

    def read(indices: Iterable[int], size: Size) -> Iterator[np.ndarray]:
        frames = _decode(path, found, (times.pictures[index] for index in indices))
        for pixels in _to_rgb(frames, *turn.size(size), deep=stored.bits > 8 or converted):
            yield turn.upright(to_srgb(pixels, stored.curve, stored.primaries) if converted else pixels)

    return Footage(
        own_size,
        len(times.pictures),
        read,
        times.rate_hz,
        times.times_s,
        bits=stored.bits,
        stored_size=turn.size((stored.height, stored.width)),
    )


def _to_rgb(frames: Iterable[av.VideoFrame], height: int, width: int, deep: bool) -> Iterator[np.ndarray]:
    """Reuses a buffer once nothing refers to it, since new pages cost more than the conversion."""
    pixel_format, sample = ("rgb48le", np.dtype("<u2")) if deep else ("rgb24", np.dtype("u1"))
    reformatter = VideoReformatter()
    spare: list[av.VideoFrame] = []
    for frame in frames:
        options: Any = {"interpolation": "BICUBIC", "src_color_range": frame.color_range, "threads": 1}
        if width % 16:  # PyAV converts in place only at multiples of 16
            yield reformatter.reformat(frame, width, height, pixel_format, **options).to_ndarray()
            continue
        target = spare.pop() if spare else av.VideoFrame(width, height, pixel_format)
        reformatter.reformat_to(frame, target, **options)
        plane: Any = target.planes[0]
        strides = (plane.line_size, 3 * sample.itemsize, sample.itemsize)
        # Built straight on the plane, so that every view of it keeps this very array alive.
        pixels = np.ndarray((height, width, 3), sample, plane, strides=strides)
        weakref.finalize(pixels, spare.append, target)
        yield pixels


def _decode(path: Path, found: Scan, places: Iterable[int]) -> Iterator[av.VideoFrame]:
    """The pictures at these places, which may repeat but never fall, nor come before the scan's start."""
    with opened(path) as container:
        stream, start = prepared(container, found.stream_index), found.start
        stored = islice(packets(path, container, stream), start.packets_before, None)
        frames = pictures(path, stream, stored, start.pictures_before)
        frame, place = None, start.pictures_before - 1
        for wanted in places:
            while place < wanted:
                frame, place = next(frames, None), place + 1
            if frame is None:
                raise InputError(f"{path} has changed since it was opened: frame {wanted + 1} is gone.")
            yield frame
