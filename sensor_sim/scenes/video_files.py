"""Opening and decoding a video file, and refusing a damaged one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from sensor_sim.errors import InputError

# FFmpeg renders text files and playlists as video too; the latter would pull in other files or hosts.
_NOT_VIDEO_FORMATS = ("tty", "concat", "hls", "dash")
_ROUGH_PIXELS = {"skip_loop_filter": "all", "skip_idct": "all"}
_UNKNOWN_RIFF_SIZE = 0xFFFFFFFF
_REPAIR = "If the rest is worth having, encode it again with FFmpeg, which paints over damage."


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    try:
        with av.open(path) as container:
            yield container
    except av.FFmpegError as error:
        raise InputError(
            f"Cannot read the video {path}: {error.strerror}. It is truncated, damaged or not a video."
        ) from error


def main_stream(path: Path, container: InputContainer) -> int:
    """The index of the moving picture with the most pixels, which is no thumbnail and no cover."""
    streams = [s for s in container.streams.video if not s.disposition & s.disposition.attached_pic]
    if not streams or container.format.name in _NOT_VIDEO_FORMATS:
        raise InputError(f"{path} holds no video.")
    areas = {s.index: s.codec_context.width * s.codec_context.height for s in streams if s.codec_context}
    if not areas:
        raise InputError(f"{path} is in a codec that FFmpeg cannot decode.")
    if len(areas) == 1:
        return next(iter(areas))
    with opened(path) as again:
        counts = Counter(packet.stream_index for packet in again.demux() if packet.size)
    return max(areas, key=lambda index: (counts[index] > 1, counts[index] * areas[index]))


def prepared(container: InputContainer, index: int, checking: bool = False) -> VideoStream:
    """The stream, with a decoder that reports damage. One that is only `checking` leaves pixels rough."""
    stream = container.streams[index]
    assert isinstance(stream, VideoStream)
    # Frame threads race with the marking of damage.
    stream.codec_context.thread_type = "SLICE" if checking else "AUTO"
    # By default a decoder paints over damage. H.264's marks such frames, and would explode at clean cuts too.
    options: dict[str, Any] = {} if stream.codec_context.name == "h264" else {"err_detect": "explode"}
    if checking:
        options |= _ROUGH_PIXELS
    stream.codec_context.options = options
    return stream


def packets(path: Path, container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """From the first keyframe on, since a recording may start anywhere."""
    since_loss = None
    for packet in dropwhile(lambda packet: not packet.is_keyframe, container.demux(stream)):
        if packet.size == 0:
            continue
        # The seam of two joined files looks like a loss too, but a keyframe follows within two packets.
        if since_loss is not None:
            since_loss = None if packet.is_keyframe else since_loss + 1
        if since_loss == 2:
            break
        if packet.is_corrupt and since_loss is None:
            since_loss = 0
        yield packet
    if since_loss is not None:
        raise _incomplete(path)


def decoded(path: Path, stream: VideoStream, packet: av.Packet | None, before: int) -> list[av.VideoFrame]:
    """The frames that this packet completes, or with None the last ones. `before` counts earlier frames."""
    try:
        frames = stream.codec_context.decode(packet)
        if not any(frame.is_corrupt or frame.decode_error_flags for frame in frames):
            return frames
    except av.FFmpegError:
        pass
    raise InputError(f"{path} is truncated or damaged near frame {before + 1}. {_REPAIR}")


def pictures(
    path: Path, stream: VideoStream, stored: Iterable[av.Packet], before: int
) -> Iterator[av.VideoFrame]:
    """All that these packets decode to. `before` counts earlier frames."""
    for packet in chain(stored, [None]):
        frames = decoded(path, stream, packet, before)
        before += len(frames)
        yield from frames


def check_complete(path: Path, container: InputContainer, stream: VideoStream) -> None:
    """FFmpeg just stops at a cut, and each container betrays one in its own way. Raw streams cannot."""
    formats, stated_size = container.format.name.split(","), 0
    if "mp4" in formats:
        stated_size = max((entry.pos + entry.size for entry in stream.index_entries), default=0)
    elif "matroska" in formats:
        stated_size = _matroska_size(path)
    elif "avi" in formats:
        stated_size = riff_size(path)
    if stated_size > path.stat().st_size:
        raise _incomplete(path)


def _incomplete(path: Path) -> InputError:
    return InputError(f"{path} is truncated or damaged: part of it is missing. {_REPAIR}")


def _matroska_size(path: Path) -> int:
    """Where the Segment element says it ends; 0 for a live recording, which does not say."""
    with path.open("rb") as file:
        before, segment_id, rest = file.read(1024).partition(b"\x18\x53\x80\x67")
    width = 9 - rest[0].bit_length() if rest else 0
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(rest[:width]) & unknown
    return 0 if size == unknown else len(before + segment_id) + width + size


def riff_size(path: Path) -> int:
    """Where the last RIFF chunk says it ends; 0 if written to a pipe. An AVI has one for each gigabyte."""
    end = 0
    with path.open("rb") as file:
        while (header := file.read(8)).startswith(b"RIFF"):
            if (size := int.from_bytes(header[4:], "little")) in (0, _UNKNOWN_RIFF_SIZE):
                return 0
            end = file.seek(size, 1)
    return end
