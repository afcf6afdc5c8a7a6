"""The result cache: bounded, shared by processes, and never the reason that a run fails."""

import json
import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import diskcache
import platformdirs
import xxhash

from sensor_sim.errors import InputError
from sensor_sim.execution.packing import pack, unpack
from sensor_sim.scenario.units import parse_quantity

DEFAULT_SIZE = "2 GB"
_LARGEST_ENTRY_BYTES = 500_000_000  # SQLite takes a billion


def key_of(*parts: Any) -> str:
    """A digest of anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True).encode())


class _BytesOnly(diskcache.Disk):
    """diskcache would unpickle any row that is marked as a pickle."""

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> bytes:
        return value if isinstance(value, bytes) else b""


class Cache:
    """A key of None stands for something that must not be cached."""

    def __init__(self, enabled: bool = True) -> None:
        self.folder = Path(os.environ.get("SENSOR_SIM_CACHE") or platformdirs.user_cache_dir("sensor-sim"))
        size = os.environ.get("SENSOR_SIM_CACHE_SIZE") or DEFAULT_SIZE
        try:
            self._limit_bytes = int(parse_quantity(size, "B"))
        except (ValueError, OverflowError) as error:
            raise InputError(f"SENSOR_SIM_CACHE_SIZE: {error}.") from None
        self.enabled = enabled and self._limit_bytes > 0

    @cached_property
    def _store(self) -> diskcache.Cache:
        # Values stay inside the database: each is written in one transaction, and a kill orphans no file.
        return diskcache.Cache(
            self.folder,
            disk=_BytesOnly,
            size_limit=self._limit_bytes,
            eviction_policy="least-recently-used",
            cull_limit=0,
            disk_min_file_size=_LARGEST_ENTRY_BYTES + 1,
        )

    @contextmanager
    def _or_go_without(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            self.enabled = False
            logging.getLogger("sensor_sim").warning(
                "Going on without the cache in %s: %s. Delete it, or move it with SENSOR_SIM_CACHE.",
                self.folder,
                error,
            )

    def get(self, key: str | None) -> Any:
        """None if the entry is missing or damaged."""
        if key and self.enabled:
            with self._or_go_without(), suppress(ValueError):
                return unpack(self._store.get(key, b""))
        return None

    def put(self, key: str | None, value: Any) -> None:
        """What is too large, or cannot be packed, is left out."""
        if not (key and self.enabled):
            return
        try:
            packed = pack(value)
        except TypeError:  # such as a set among the answers of a user's task
            return
        if len(packed) <= min(self._limit_bytes // 2, _LARGEST_ENTRY_BYTES):
            with self._or_go_without():
                self._store.set(key, packed)
                if self._store.volume() > self._limit_bytes:
                    self._store.cull()

    def remember(self, key: str | None, compute: Callable[[], Any]) -> Any:
        """The entry, which is computed and stored if it is missing."""
        if (value := self.get(key)) is None:
            value = compute()
            self.put(key, value)
        return value
