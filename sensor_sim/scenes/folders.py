"""Listing folders and reading their text files."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from natsort import natsort_keygen, ns

from sensor_sim.errors import InputError, suggest

_natural = natsort_keygen(alg=ns.IGNORECASE)
# A dot between digits is a decimal point unless there are several, as in a date.
_NUMBER = re.compile(r"((?:(?<![^_= ])-)?(?:(?<![\d.])\d+\.\d+(?!\.?\d)|\d+)(?:e[-+]0\d(?!\w))?)", re.ASCII)
_NOT_CONTENT = (".", "__MACOSX", "__pycache__", "@eaDir")

SPLIT_FOLDERS = {
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing"),
    "train": ("train", "training"),
}
"""Folder names of each split. The first split that is present is the default."""


def _listing(folder: Path, want_folders: bool) -> list[str]:
    if not folder.is_dir():
        return []
    with os.scandir(folder) as entries:
        return [e.name for e in entries if e.is_dir() == want_folders and not e.name.startswith(_NOT_CONTENT)]


def file_names(folder: Path, suffixes: Collection[str] = ("",)) -> list[str]:
    """The names of the visible files with these lower-case suffixes, in no order."""
    endings = tuple(suffixes)
    return [name for name in _listing(folder, want_folders=False) if name.lower().endswith(endings)]


def in_natural_order(folder: Path, names: list[str]) -> list[Path]:
    # The plain sort settles ties such as a1 and a01, which the file system would order by chance.
    names = sorted(sorted(names), key=_natural)
    if any(re.search(r"\d\.\d|(^|[_= ])-\d", name) for name in names):
        keys = {name: _with_decimals(name) for name in names}
        if len(set(keys.values())) == len(names):  # take 1.1 and take 1.10 are counts, not times
            names.sort(key=keys.__getitem__)
    return [folder / name for name in names]


def _with_decimals(name: str) -> tuple[str | Decimal, ...]:
    return tuple(
        Decimal(part) if place % 2 else part for place, part in enumerate(_NUMBER.split(name.lower()))
    )


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Visible files with these lower-case suffixes; frame2 comes before frame10, and 0.15 before 0.2."""
    return in_natural_order(folder, file_names(folder, suffixes))


def folders_in(folder: Path) -> list[Path]:
    return in_natural_order(folder, _listing(folder, want_folders=True))


def folders_called(parent: Path, names: Sequence[str]) -> list[Path]:
    """The folders inside `parent` that have these lower-case names, in any case, in the order of `names`."""
    present = sorted(_listing(parent, want_folders=True))
    return [parent / found for name in names for found in present if found.lower() == name]


def split_folders(root: Path, names: Mapping[str, Sequence[str]] = SPLIT_FOLDERS) -> dict[str, Path]:
    """The folder of each split that `root` has, in the order of `names`."""
    present = {folder.name.lower(): folder for folder in folders_in(root)}
    return {split: present[name] for split in names for name in names[split] if name in present}


def stem_within(folder: Path, file: Path) -> str:
    """The path from `folder` to a file in or under it, without the suffix."""
    return "/".join([*file.parts[len(folder.parts) : -1], file.stem])


def choose_split(available: Collection[str], wanted: str | None, root: Path) -> str:
    """The split that `source.split` names, or else the first."""
    if wanted is None:
        return next(iter(available))
    if wanted not in available:
        same = next((names for names in SPLIT_FOLDERS.values() if wanted.lower() in names), ())
        if found := [split for split in available if split.lower() in (wanted.lower(), *same)]:
            return found[0]
        raise InputError(f"source.split: {root} has no split '{wanted}'. {suggest(wanted, available)}")
    return wanted


def locate(name: str, folders: Sequence[Path]) -> Path | None:
    """What a path, perhaps from another machine, means in one of these folders."""
    # Unlike Path.exists, this never raises on a name that is too long.
    return next(filter(os.path.exists, _meanings(name.strip(), folders)), None)


def _meanings(name: str, folders: Sequence[Path]) -> Iterator[Path]:
    """The whole path within each folder, then the path as written, then ever shorter ends of it."""
    from_url = unquote(name).rpartition("?d=")[2].partition("?")[0]
    # macOS stores accents as characters of their own.
    for spelling in dict.fromkeys([name, from_url, normalize("NFC", name), normalize("NFD", name)]):
        parts = [part for part in re.split(r"[/\\]", spelling) if part not in ("", ".", "..")]
        if parts:
            yield from (folder.joinpath(*parts) for folder in folders)
        yield from (folder / spelling for folder in folders)
        for start in range(1, len(parts)):
            yield from (folder.joinpath(*parts[start:]) for folder in folders)


def read_lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
