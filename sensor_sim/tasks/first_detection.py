"""How long an object that enters the scene goes unnoticed."""

import numpy as np

from sensor_sim.scenes.contract import Clip, Role
from sensor_sim.tasks.boxes import best_pairs, overlaps, truth_at
from sensor_sim.tasks.track_matching import TrackMatches

WAIT_METRICS = ("first_detection_s", "never_detected")
"""The columns of `waits`."""


def waits(clip: Clip, matches: TrackMatches) -> np.ndarray:
    """[object, 2]: the seconds until its first match or else until it leaves, and whether it has none.

    Objects that are there from the start are left out, since a keyframe gives them away.
    """
    found_s: dict[int, float] = {}
    period_s = float(1 / clip.frame_rate_hz)
    for frame, (ids, _, ious) in enumerate(matches.frames):
        rows, _ = best_pairs(ious * overlaps(ious))
        for object_id in matches.object_ids[ids[rows]].tolist():
            found_s.setdefault(object_id, frame * period_s)

    stayed = stays(clip).items()
    waited = [
        (found_s.get(one, leaves_s) - enters_s, one not in found_s) for one, (enters_s, leaves_s) in stayed
    ]
    return np.reshape(waited, (-1, 2))


def stays(clip: Clip) -> dict[int, list[float]]:
    """When each labelled object enters and leaves, in seconds, unless it is there from the start."""
    period_s = float(1 / clip.frame_rate_hz)
    # Objects enter on the source's clock: a slow sensor must pay for the frames that it never takes.
    shown, first_frames = np.unique(clip.source_indices, return_index=True)
    end = shown[-1] + 1
    frames_a_source_frame = clip.frame_count / (end - shown[0])
    last_lasts_s = period_s * min(clip.frame_count - first_frames[-1], frames_a_source_frame)
    # Source frames whose times are known. Those between them are interpolated.
    knots = np.append(shown, end)
    knots_s = np.append(first_frames * period_s, first_frames[-1] * period_s + last_lasts_s)
    return {
        object_id: np.interp([first, last + 1], knots, knots_s).tolist()
        for object_id, (first, last) in _lifetimes(clip, range(knots[0], knots[-1])).items()
        if first > knots[0]
    }


def _lifetimes(clip: Clip, source_indices: range) -> dict[int, tuple[int, int]]:
    """The first and last source frame of each scored object."""
    lifetimes: dict[int, tuple[int, int]] = {}
    for index in source_indices:
        truth = truth_at(clip, index)
        if truth.track_ids is not None:
            for object_id in truth.track_ids[truth.roles == Role.SCORED].tolist():
                lifetimes[object_id] = (lifetimes.get(object_id, (index,))[0], index)
    return lifetimes
