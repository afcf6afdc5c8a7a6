"""Sharing the work on one large frame between two cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

_PIXELS_WORTH_A_THREAD = 150_000
_PIXELS_A_BAND = 300_000  # large frames get more bands than cores, because detail is not spread evenly
_MOST_BANDS = 6


@cache
def _other_core(process_id: int) -> ThreadPoolExecutor:
    """One for each process, as a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(1)


def side_by_side(jobs: Sequence[Callable[[], Any]], pixels: int | np.integer) -> list[Any]:
    """The results of independent jobs, which hold `pixels` of work in all."""
    if pixels < _PIXELS_WORTH_A_THREAD:
        return [job() for job in jobs]
    results, waiting = [None] * len(jobs), enumerate(jobs)

    def take_jobs() -> None:
        for place, job in waiting:
            results[place] = job()

    helper = _other_core(os.getpid()).submit(take_jobs)
    take_jobs()
    if not helper.cancel():  # on a busy machine it may never have started
        helper.result()
    return results


def in_bands(work: Callable[[int, int], object], rows: int, pixels: int | np.integer) -> None:
    """Call `work(start, stop)` so as to cover `rows` independent rows, which hold `pixels` of work."""
    bands = 1 if pixels < _PIXELS_WORTH_A_THREAD else min(2 + int(pixels) // _PIXELS_A_BAND, _MOST_BANDS)
    edges = pairwise(rows * band // bands for band in range(bands + 1))
    side_by_side([partial(work, start, stop) for start, stop in edges], pixels)
