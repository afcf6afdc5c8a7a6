"""Writing files and folders so that they appear whole or not at all."""

import errno
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sensor_sim.errors import InputError

_UNFINISHED = ".unfinished-"


def legible(name: str) -> str:
    """A file's name as text that can be stored. Bytes that are not UTF-8 are spelt out, as in `%E9`."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) & 0xFF:X}", name)


def refuse_to_overwrite(path: Path) -> None:
    """Raise unless `path` is free. Call it before long work, so that a clash costs nothing."""
    empty_folder = path.is_dir() and all(entry.name.startswith(_UNFINISHED) for entry in path.iterdir())
    if path.exists() and not empty_folder:
        raise InputError(f"{path} already exists. Choose another name, or remove it first.")


def _staging_path(folder: Path, name: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{_UNFINISHED}{uuid.uuid4().hex[:8]}-{name}"


@contextmanager
def _naming(path: Path, staging: Path) -> Iterator[None]:
    """A failed write names no file, or one that the user never asked for."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or staging.name in str(error):
            raise OSError(error.errno, f"Cannot write ({error.strerror})", str(path)) from error
        raise


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `path` only if the block succeeds."""
    staging = _staging_path(path.parent, path.name)
    try:
        with _naming(path, staging):
            yield staging
            staging.replace(path)
    finally:
        staging.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill; it becomes `path`, which must be free, only if the block succeeds."""
    refuse_to_overwrite(path)
    path = path.resolve()
    # An empty folder is filled, not replaced: it may be the working folder, or a mount point.
    in_place = path.is_dir()
    try:
        staging = _staging_path(path if in_place else path.parent, path.name)
        staging.mkdir()
    except OSError as error:
        raise InputError(f"Cannot create the folder {path}: {error}") from None
    try:
        with _naming(path, staging):
            yield staging
        refuse_to_overwrite(path)
        if in_place:
            # Readers take the summary as the sign of a whole result, so it comes last.
            for entry in sorted(staging.iterdir(), key=lambda entry: entry.name == "summary.json"):
                entry.replace(path / entry.name)
        else:
            staging.replace(path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
