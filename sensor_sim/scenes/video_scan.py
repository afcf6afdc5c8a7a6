"""The pass that opens a video: what its pictures are like, when they are shown, and if they are whole."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.scenes.catalog import check_size
from sensor_sim.scenes.orientation import Orientation
from sensor_sim.scenes.video_files import check_complete, decoded, main_stream, opened, packets, prepared
from sensor_sim.scenes.video_start import Start, late_start
from sensor_sim.scenes.video_timing import Timeline, fraction, timeline

Remember = Callable[[object, Callable[[], Any]], Any]
"""From a key that JSON can hold, and a way to compute its value, to that value."""
_remember: ContextVar[Remember] = ContextVar("remember")


@dataclass(frozen=True)
class PictureFormat:
    """How a video stores its pictures."""

    height: int
    width: int
    square_width: int
    """The width once its pixels are made square."""
    orientation: Orientation
    bits: int
    curve: int
    primaries: int


@dataclass(frozen=True)
class Scan:
    """All that opening a video finds out."""

    stream_index: int
    format: PictureFormat
    timeline: Timeline
    start: Start
    """Where decoding may begin for the frames that were checked."""


@contextmanager
def scans_kept(remember: Remember) -> Iterator[None]:
    """Lends a cache to the videos opened meanwhile, so that workers and later runs need not decode them."""
    token = _remember.set(remember)
    try:
        yield
    finally:
        _remember.reset(token)


def scan(path: Path, skip: int, used: int | None) -> Scan:
    """Decodes `used` frames after `skip`, or all: only a decoder knows what is a frame and what is damage."""
    status = path.stat()
    version = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    remember = _remember.get(lambda _, compute: compute())
    return remember((str(path), skip, used, version), lambda: _scan(path, skip, used, version))


@lru_cache(maxsize=256)
def _scan(path: Path, skip: int, used: int | None, _version: object) -> Scan:
    with opened(path) as container:
        stream = prepared(container, main_stream(path, container), checking=True)
        check_size((stream.codec_context.height or 1, stream.codec_context.width or 1), path)
        check_complete(path, container, stream)
        pixel_aspect = fraction(stream.sample_aspect_ratio) or 1
        start, passed = late_start(path, stream.index, skip)

        # The timestamps of the pictures, of the packets, and of the pictures after those that are used.
        shown: list[Any] = list(passed)
        stored: list[Any] = []
        unused: list[Any] = []
        first = None
        for packet in islice(packets(path, container, stream), start.packets_before, None):
            stored.append(packet.dts)
            if used is None or len(shown) <= skip + used:
                for frame in decoded(path, stream, packet, len(shown)):
                    first = first or frame
                    shown.append(frame.best_effort_timestamp)
            elif not packet.is_discard:
                unused.append(packet.dts if packet.pts is None else packet.pts)
        for frame in decoded(path, stream, None, len(shown)):
            first = first or frame
            unused.append(frame.best_effort_timestamp)
        if first is None:
            raise InputError(f"{path} holds no frame that can be decoded.")
        shown += unused if None in unused else sorted(unused)
        _check_convertible(path, first)
        picture_format = _format_of(first, round(first.width * pixel_aspect))
        return Scan(stream.index, picture_format, timeline(path, stream, shown, stored), start)


def _check_convertible(path: Path, frame: av.VideoFrame) -> None:
    try:
        frame.reformat(16, 16, "rgb24", interpolation="POINT", threads=1)
    except OSError:
        raise InputError(
            f"{path} has a colour matrix, such as YCgCo or ICtCp, that FFmpeg cannot turn into RGB. "
            "Export it as BT.709 or BT.2020 with non-constant luminance."
        ) from None


def _format_of(frame: av.VideoFrame, square_width: int) -> PictureFormat:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return PictureFormat(
        frame.height,
        frame.width,
        square_width,
        Orientation.of_matrix(np.frombuffer(bytes(matrix), np.int32)) if matrix else Orientation(),
        bits=min(max(frame.format.components[0].bits, 8), 16),
        curve=int(frame.color_trc),
        primaries=int(frame.color_primaries),
    )
