"""Reading the files of a result."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from pydantic import ValidationError

from sensor_sim.errors import InputError
from sensor_sim.results.summary import RESULT_FORMAT, RunSummary
from sensor_sim.spreadsheet import read_csv

_TEXT_COLUMNS = ("label", "rival", "clip", "error")
Summary = dict[str, Any]


@dataclass(frozen=True)
class Stored:
    """The folder of a result. A file that is missing or damaged raises an `InputError` that names it."""

    folder: Path

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        path = self.folder / name
        if not path.is_file():
            raise InputError(f"{self.folder} is not the whole folder of a result: it has no {name}.")
        try:
            yield path
        except (ValueError, KeyError, OSError, EOFError, BadZipFile, ZlibError) as error:
            raise InputError(f"{path} cannot be read: {error}") from None

    def json(self, name: str) -> Any:
        with self._reading(name) as path:
            return json.loads(path.read_bytes())

    def summary(self) -> Summary:
        summary, path = self.json("summary.json"), self.folder / "summary.json"
        if not isinstance(summary, dict) or not isinstance(summary.get("format"), int):
            raise InputError(f"{path} is not a result of sensor-sim: it has no format number.")
        if summary["format"] > RESULT_FORMAT:
            raise InputError(
                f"{path} has format {summary['format']}, and this sensor-sim reads up to format "
                f"{RESULT_FORMAT}. Upgrade sensor-sim."
            )
        return summary

    def run(self, summary: Summary | None = None) -> RunSummary:
        """The folder's summary, or one that lies within it, as that of a run."""
        summary = self.summary() if summary is None else summary
        if (kind := summary.get("kind", "run")) != "run":
            raise InputError(f"{self.folder} holds a result of kind '{kind}', and this needs a run.")
        try:
            return RunSummary.model_validate(summary)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(f"{self.folder} is not the whole result of a run: it lacks '{key}'.") from None

    def table(self, name: str) -> pd.DataFrame:
        return pd.concat(self.pieces(name), ignore_index=True)

    def pieces(self, name: str) -> Iterator[pd.DataFrame]:
        """A Parquet table, some thousands of rows at a time."""
        with self._reading(f"{name}.parquet") as path, pq.ParquetFile(path) as file:
            for group in range(file.num_row_groups):
                yield file.read_row_group(group, use_threads=False).to_pandas(use_threads=False)

    def csv(self, name: str, text_columns: Sequence[str] = ()) -> pd.DataFrame:
        with self._reading(f"{name}.csv") as path:
            return read_csv(path, [*_TEXT_COLUMNS, *text_columns])

    def patch_energies_j(self) -> dict[str, np.ndarray]:
        """By size of the patch grid."""
        with self._reading("patch_energy.npz") as path, ZipFile(path) as archive:
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                for name in archive.namelist()
            }

    def plans(self, frames: Sequence[tuple[str, int]]) -> Iterator[np.ndarray]:
        """The plans of some (clip, frame), given in order, without holding a whole clip's in memory."""
        with self._reading("readout.npz") as path, ZipFile(path) as archive:
            for clip in dict.fromkeys(clip for clip, _ in frames):
                with archive.open(f"{clip}.npy") as member:
                    np.lib.format.read_magic(member)
                    (_, rows, columns), _, _ = np.lib.format.read_array_header_1_0(member)
                    start = member.tell()
                    for frame in (frame for name, frame in frames if name == clip):
                        member.seek(start + frame * rows * columns)
                        yield np.frombuffer(member.read(rows * columns), np.uint8).reshape(rows, columns)
