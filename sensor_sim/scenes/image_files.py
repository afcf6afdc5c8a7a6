"""Image files of every format as RGB arrays: one picture, or a stack of them."""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from sensor_sim.errors import InputError
from sensor_sim.scenes.catalog import Size, check_size
from sensor_sim.scenes.colour import full_scale, needs_converting, to_srgb
from sensor_sim.scenes.orientation import Orientation

RAW_SUFFIXES = frozenset(
    {".arw", ".cr2", ".cr3", ".crw", ".dng", ".nef", ".orf", ".pef", ".raf", ".raw", ".rw2", ".srw"}
)
VIDEO_FRAME_SUFFIXES = frozenset({".dpx", ".exr"})
"""Only FFmpeg reads these, one file at a time."""
_ADVICE = {
    **dict.fromkeys(
        RAW_SUFFIXES,
        "it is a camera's raw file. Develop it to a 16-bit TIFF, and if that is linear, "
        "set source.transfer to linear.",
    ),
    **dict.fromkeys((*VIDEO_FRAME_SUFFIXES, ".hdr", ".jxl"), "convert it to TIFF or PNG first."),
    ".npz": "it is an archive of arrays. Save the frames alone, with numpy.save.",
}
UNREAD_SUFFIXES = frozenset(_ADVICE)
_ANIMATED_FORMATS = ("AVIF", "GIF", "PNG", "WEBP")  # a JPEG's further pictures are previews and depth maps
_FAULTS = (OSError, EOFError, SyntaxError, ValueError, RuntimeError, LookupError, struct.error)


@dataclass(frozen=True)
class Pictures:
    """An open file. Nothing is decoded until `read` is called."""

    size: Size
    """As stored."""
    read: Callable[[int], np.ndarray]
    """[height, width, 3] as stored: uint8 or uint16 that fills its type, or float32."""
    bits: int | None = 8
    count: int = 1
    orientation: Orientation = field(default_factory=Orientation)
    rate_hz: Fraction | None = None


@contextmanager
def named_faults(path: Path) -> Iterator[None]:
    """Turns whatever an image library raises on a bad file into a message that names the file."""
    try:
        yield
    except InputError:
        raise
    except (*_FAULTS, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the image {path}: {error}") from error


@contextmanager
def open_pictures(path: Path) -> Iterator[Pictures]:
    with named_faults(path):
        if advice := _ADVICE.get(path.suffix.lower()):
            raise ValueError(advice)
        with _reader(path)(path) as pictures:
            check_size(pictures.size, path)
            yield pictures


def _reader(path: Path) -> Callable[[Path], AbstractContextManager[Pictures]]:
    """By content, since phones and browsers give files the wrong suffix."""
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return _tiff
    if start[4:8] == b"ftyp" and b"avif" not in start:
        return _heif
    return _array if start.startswith(b"\x93NUMPY") else _pillow


@contextmanager
def _pillow(path: Path) -> Iterator[Pictures]:
    with Image.open(path) as image:
        size = image.height, image.width
        # A PNG's own `getexif` decodes all its pixels; the base class's reads only the header.
        orientation = Orientation.of_exif(Image.Image.getexif(image).get(ExifTags.Base.Orientation))
        tile: Any = image.tile[0] if image.tile else None
        # Pillow would keep only 8 bits of deep colour.
        if image.format == "PNG" and ";16" in str(tile.args):
            from imagecodecs import png_decode

            yield Pictures(size, lambda _: _rgb(png_decode(path.read_bytes())), 16, orientation=orientation)
        elif image.format == "JPEG2000" and (bits := _jpeg2000_bits(path)) > 8:
            from imagecodecs import jpeg2k_decode

            yield Pictures(size, lambda _: _rgb(_filled(jpeg2k_decode(path.read_bytes()), bits)), bits)
        elif tile and tile.codec_name.startswith("ppm") and image.mode != "1" and tile.args[-1] > 255:
            yield Pictures(size, lambda _: _deep_netpbm(path, image, tile), tile.args[-1].bit_length())
        else:
            count = getattr(image, "n_frames", 1) if image.format in _ANIMATED_FORMATS else 1
            rate_hz = _animation_rate_hz(image) if count > 1 else None
            mode_bits = {"F": None, "I": 16}.get(image.mode[0], 8)
            yield Pictures(size, partial(_pillow_rgb, image), mode_bits, count, orientation, rate_hz)


def _animation_rate_hz(image: Image.Image) -> Fraction | None:
    image.load()  # WebP tells a frame's duration only then
    period_ms = Fraction(image.info.get("duration") or 0).limit_denominator(1000)
    return 1000 / period_ms if period_ms else None


def _jpeg2000_bits(path: Path) -> int:
    """The depth of the first component, from the SIZ segment that starts the code stream."""
    segment = path.read_bytes().partition(b"\xff\x4f\xff\x51")[2]
    return min((segment[38] & 0x7F) + 1, 16)


def _filled(values: np.ndarray, bits: int | None) -> np.ndarray:
    """Values of an odd depth, such as 12 bits, scaled up to fill 16."""
    return values if bits is None or bits in (8, 16) else full_scale(values / (2**bits - 1))


def _pillow_rgb(image: Image.Image, index: int) -> np.ndarray:
    if index != image.tell():
        image.seek(index)
    if image.mode[0] in "FI":
        return _rgb(np.asarray(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _deep_netpbm(path: Path, image: Image.Image, tile: Any) -> np.ndarray:
    shape, body = (image.height, image.width, len(image.getbands())), path.read_bytes()[tile.offset :]
    if tile.codec_name == "ppm_plain":
        values = np.array(re.sub(rb"#.*", b"", body).split(), float)
    else:
        values = np.frombuffer(body, ">u2", int(np.prod(shape)))
    return _rgb(full_scale(values.reshape(shape) / tile.args[-1]))


@contextmanager
def _heif(path: Path) -> Iterator[Pictures]:
    """The library joins the tiles, and turns the photo upright."""
    import pi_heif

    photo = pi_heif.open_heif(path, convert_hdr_to_8bit=False)
    profile = photo.info.get("nclx_profile") or {}
    colour = profile.get("transfer_characteristics", 2), profile.get("color_primaries", 2)

    def read(_: int) -> np.ndarray:
        pixels = _rgb(np.array(photo))  # a copy, since the library frees its buffer with the photo
        if not needs_converting(*colour):
            return pixels
        return to_srgb(pixels * np.uint16(257) if pixels.dtype == np.uint8 else pixels, *colour)

    yield Pictures(photo.size[::-1], read, photo.info["bit_depth"])


@contextmanager
def _tiff(path: Path) -> Iterator[Pictures]:
    from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

    with ExitStack() as files:
        tiff = files.enter_context(TiffFile(path))
        all_pages: list[Any] = list(tiff.pages)
        first = max(all_pages, key=lambda page: page.size)
        pages = [page for page in all_pages if page.shape == first.shape]  # the others are previews
        if tiff.is_dng or first.photometric == PHOTOMETRIC.CFA:
            raise ValueError(_ADVICE[".dng"])
        _check_pages_are_frames(tiff.series[0], pages)
        size = first.imagelength, first.imagewidth
        orientation = Orientation.of_exif(first.tags.valueof("Orientation"))
        if first.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and first.bitspersample <= 8:
            image = files.enter_context(Image.open(path))  # for palettes and inks; it turns pages by itself
            yield Pictures(
                orientation.size(size), lambda i: _pillow_rgb(image, pages[i].index), 8, len(pages)
            )
            return
        if first.photometric > PHOTOMETRIC.RGB:
            raise ValueError("its deep samples are neither grey nor RGB. Save it as RGB.")
        bits = None if first.dtype.kind == "f" else min(first.bitspersample, 16)
        colours = 3 if first.samplesperpixel >= 3 else 1  # GDAL calls deep colour grey with extra samples
        channels = colours + (first.extrasamples[:1] == (EXTRASAMPLE.UNASSALPHA,))

        def read(index: int) -> np.ndarray:
            values = pages[index].asarray()
            if "S" in first.axes:
                values = np.moveaxis(values, first.axes.index("S"), -1)[..., :channels]
            pixels = _rgb(_filled(values, bits))
            return ~pixels if bits and first.photometric == PHOTOMETRIC.MINISWHITE else pixels

        yield Pictures(size, read, bits, len(pages), orientation)


def _check_pages_are_frames(series: Any, pages: list[Any]) -> None:
    """A scientific TIFF may also stack channels or depths, or keep many pictures in one page."""
    lengths = zip(series.axes, series.shape, strict=True)
    axes = [axis for axis, length in lengths if length > 1 and axis not in "YXS"]
    # By default tifffile labels the frames of an ImageJ stack as channels, but those are few.
    has_channels = "C" in axes and len(pages) <= 4
    if len(axes) > 1 or has_channels or "Z" in pages[0].axes or series.size > len(pages) * pages[0].size:
        raise ValueError(f"its axes are {series.axes}. Save it with one grey or RGB page for each frame.")


@contextmanager
def _array(path: Path) -> Iterator[Pictures]:
    stack = np.load(path, mmap_mode="r", allow_pickle=False)
    shape = stack.shape
    if stack.ndim == 2 or (stack.ndim == 3 and shape[2] in (1, 3, 4)):
        stack = stack[None]
    elif stack.ndim == 4 and shape[3] > 4 and shape[1] in (1, 3):
        stack = np.moveaxis(stack, 1, -1)
    if stack.dtype.kind not in "uif" or not stack.size or stack.ndim < 3 or stack[0, 0, 0].size > 4:
        raise ValueError(f"it holds {stack.dtype} of shape {shape}, not [frames,] height, width[, colours].")
    bits = None if stack.dtype.kind == "f" else 8 if stack.dtype == np.uint8 else 16
    yield Pictures(stack.shape[1:3], lambda index: _rgb(np.array(stack[index])), bits, len(stack))


def _rgb(values: np.ndarray) -> np.ndarray:
    """From grey or colour, with or without alpha. Transparency shows black."""
    values = values.reshape(*values.shape[:2], -1)
    if values.dtype.kind == "f":
        values = np.nan_to_num(values.astype(np.float32), posinf=65535, neginf=0)
    elif values.dtype not in (np.uint8, np.uint16):
        if values.max() > 65535:
            raise ValueError(f"its values reach {values.max()}. Scale them to 16 bits.")
        values = np.maximum(values, 0).astype(np.uint16)
    if values.shape[2] in (2, 4):
        opaque = 1 if values.dtype.kind == "f" else np.iinfo(values.dtype).max
        covered = values[..., :-1] * (values[..., -1:] / opaque)
        values = (covered if opaque == 1 else covered.round()).astype(values.dtype)
    return values if values.shape[2] == 3 else values.repeat(3, axis=2)
