"""Images as footage."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from sensor_sim.errors import InputError
from sensor_sim.scenes.catalog import Footage, Size, check_size
from sensor_sim.scenes.contract import Labels
from sensor_sim.scenes.folders import file_names, folders_in, in_natural_order
from sensor_sim.scenes.image_files import UNREAD_SUFFIXES, named_faults, open_pictures

_IMAGE_SUFFIXES = frozenset(
    {".apng", ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg"}
    | {".jpg", ".mpo", ".pbm", ".pfm", ".pgm", ".png", ".pnm", ".ppm", ".qoi", ".tga", ".tif", ".tiff"}
    | {".webp"}
)
PICTURE_SUFFIXES = _IMAGE_SUFFIXES | UNREAD_SUFFIXES | {".npy"}


def images_in(folder: Path) -> list[Path]:
    """A folder's images in order. One that cannot be read is listed too, to be an error and no gap."""
    return in_natural_order(folder, _image_names(folder))


def images_under(folder: Path) -> list[Path]:
    """Those of `images_in`, and then those of the folders inside it, at any depth."""
    return [*images_in(folder), *(image for inner in folders_in(folder) for image in images_under(inner))]


def count_images(folder: Path) -> int:
    return len(_image_names(folder))


def only_image_folder(parent: Path) -> Path | None:
    """The folder inside `parent` that holds images, if there is just one."""
    found = list(islice(filter(count_images, folders_in(parent)), 2))
    return found[0] if len(found) == 1 else None


def _image_names(folder: Path) -> list[str]:
    names = file_names(folder, PICTURE_SUFFIXES - {".npz"})
    endings = tuple(_IMAGE_SUFFIXES)
    readable = [name for name in names if name.lower().endswith(endings)]
    if len(readable) in (0, len(names)):
        return names
    # Arrays beside images are data about them, and a raw file may have a developed copy.
    stems = {name.rpartition(".")[0] for name in readable}
    return readable + [
        n for n in names if n.rpartition(".")[0] not in stems and not n.lower().endswith(".npy")
    ]


def read_image(path: Path, upright: bool = True) -> np.ndarray:
    """[height, width, 3], turned as EXIF says. Transparency shows black."""
    with open_pictures(path) as pictures:
        pixels = pictures.read(0)
        return pictures.orientation.upright(pixels) if upright else np.ascontiguousarray(pixels)


def read_map(path: Path) -> np.ndarray:
    """A mask or a density as [height, width], with the values or palette indices that it stores."""
    with named_faults(path), Image.open(path) as image:
        check_size((image.height, image.width), path)
        if len(image.getbands()) == 1:
            return np.asarray(image)
        return np.asarray(image.convert("RGB")).max(axis=2)


def resize_plane(plane: np.ndarray, size: Size) -> np.ndarray:
    if plane.shape == size:
        return plane
    return np.array(Image.fromarray(plane.astype(np.float32)).resize(size[::-1], Image.Resampling.BILINEAR))


def resize(pixels: np.ndarray, size: Size) -> np.ndarray:
    if pixels.shape[:2] == size:
        return pixels
    if pixels.dtype == np.uint8:
        return np.array(Image.fromarray(pixels).resize(size[::-1], Image.Resampling.BICUBIC))
    resized = np.stack([resize_plane(pixels[..., channel], size) for channel in range(3)], axis=-1)
    return resized if pixels.dtype.kind == "f" else resized.round().astype(np.uint16)


def image_footage(
    paths: Sequence[Path],
    labels: Callable[[int], Labels] | None = None,
    frame_rate_hz: Fraction | None = None,
    upright: bool = True,
) -> Footage:
    """Images of one size as the frames of a clip."""
    with open_pictures(paths[0]) as first:
        own_size = first.orientation.size(first.size) if upright else first.size

    def read(indices: Iterable[int], size: Size) -> Iterator[np.ndarray]:
        for index in indices:
            pixels = read_image(paths[index], upright)
            if pixels.shape[:2] != own_size:
                raise other_size(paths[index], pixels.shape[:2], paths[0], own_size)
            if (pixels.dtype.kind == "f") != (first.bits is None):
                raise InputError(f"Of {paths[index]} and {paths[0].name}, only one holds floating point.")
            yield resize(pixels, size)

    return Footage(own_size, len(paths), read, frame_rate_hz, labels=labels, bits=first.bits)


def stack_footage(path: Path) -> Footage:
    """All the pictures of one file as the frames of a clip."""

    def read(indices: Iterable[int], size: Size) -> Iterator[np.ndarray]:
        with open_pictures(path) as stack:
            for index in indices:
                yield resize(stack.orientation.upright(stack.read(index)), size)

    with open_pictures(path) as stack:
        return Footage(stack.orientation.size(stack.size), stack.count, read, stack.rate_hz, bits=stack.bits)


def other_size(path: Path, size: Size, first: Path, first_size: Size) -> InputError:
    return InputError(
        f"{path} is {size[1]}x{size[0]} but {first.name} is {first_size[1]}x{first_size[0]}. "
        "A clip has one size; for separate photos set source.kind to stills."
    )
