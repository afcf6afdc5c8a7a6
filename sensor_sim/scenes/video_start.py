"""Starting late in a video, without decoding all that comes before."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sensor_sim.errors import InputError
from sensor_sim.scenes.framing import Size
from sensor_sim.scenes.video_files import opened, packets, pictures, prepared
from sensor_sim.scenes.video_timing import MOST_REORDERING

_LEAST_SKIP = 100  # fewer frames are decoded sooner than a start is tried out
_TRIED_PACKETS = 32
# In these a packet is one picture, and has a timestamp of its own. Elsewhere only a decoder can count.
_CONTAINERS = {"mp4", "matroska"}
_CODECS = {"h264", "hevc", "vp9", "av1", "mjpeg", "prores", "ffv1"}


@dataclass(frozen=True)
class Start:
    """A keyframe, by what comes before it."""

    packets_before: int = 0
    pictures_before: int = 0


class _Picture(NamedTuple):
    tick: int | None
    size: Size


def late_start(path: Path, stream_index: int, skip: int) -> tuple[Start, list[int]]:
    """The last keyframe up to picture `skip`, and the timestamps of the pictures before it.

    That is the video's own start unless its packets can be trusted to count its pictures.
    """
    if skip < _LEAST_SKIP:
        return Start(), []
    ticks, keyframe_ticks = _listed(path, stream_index, skip + 1 + MOST_REORDERING)
    shown = sorted(tick for tick in ticks if tick is not None)
    if len(shown) <= skip or len(set(shown)) < len(shown):
        return Start(), []
    tick = max((tick for tick in keyframe_ticks if tick <= shown[skip]), default=None)
    if tick is None:
        return Start(), []
    start = Start(ticks.index(tick), shown.index(tick))

    # A cut may leave pictures that cannot be decoded, and a keyframe may only begin a gradual refresh.
    early, late = _tried(path, stream_index, Start()), _tried(path, stream_index, start)
    early_count = sum(tick is not None for tick in ticks[:_TRIED_PACKETS])
    if early and late and len(early) == early_count and late[0] == (tick, early[0].size):
        return start, shown[: start.pictures_before]
    return Start(), []


def _listed(path: Path, stream_index: int, most_pictures: int) -> tuple[list[int | None], list[int]]:
    """The timestamps of the first packets, with None for those that are hidden; and of their keyframes."""
    ticks: list[int | None] = []
    keyframe_ticks = []
    with opened(path) as container:
        stream = prepared(container, stream_index)
        formats, codec = container.format.name.split(","), stream.codec_context.codec.canonical_name
        if _CONTAINERS.isdisjoint(formats) or codec not in _CODECS:
            return [], []
        for packet in packets(path, container, stream):
            if packet.pts is None:
                return [], []
            ticks.append(None if packet.is_discard else packet.pts)
            if packet.is_keyframe and not packet.is_discard:
                keyframe_ticks.append(packet.pts)
            most_pictures -= not packet.is_discard
            if most_pictures == 0:
                break
    return ticks, keyframe_ticks


def _tried(path: Path, stream_index: int, start: Start) -> list[_Picture]:
    """What a few packets from `start` on decode to; nothing if they cannot be decoded."""
    with opened(path) as container:
        stream = prepared(container, stream_index, checking=True)
        end = start.packets_before + _TRIED_PACKETS
        stored = islice(packets(path, container, stream), start.packets_before, end)
        try:
            return [_Picture(f.pts, (f.height, f.width)) for f in pictures(path, stream, stored, 0)]
        except InputError:
            return []
