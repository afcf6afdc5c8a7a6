"""The table of everything that took time."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from sensor_sim.clock import Spans

_ROWS_AT_A_TIME = 20_000


def timeline_table(spans_by_clip: Mapping[str, Spans]) -> pa.Table:
    """It shares the spans' memory, and holds each name only once."""
    return pa.concat_tables(
        pa.table(
            {
                "clip": pa.DictionaryArray.from_arrays(np.zeros_like(spans.block), [clip]),
                "frame": spans.frame,
                "block": pa.DictionaryArray.from_arrays(spans.block, pa.array(spans.block_names, "str")),
                "start_ps": spans.start_ps,
                "end_ps": spans.end_ps,
            }
        )
        for clip, spans in spans_by_clip.items()
    )


def write_timeline(spans_by_clip: Mapping[str, Spans], path: Path) -> None:
    # Without Arrow's schema, readers get the names as plain text and not as categories.
    parquet.write_table(timeline_table(spans_by_clip), path, _ROWS_AT_A_TIME, store_schema=False)
