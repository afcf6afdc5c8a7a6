"""Moving boxes with the brightness under them."""

from dataclasses import replace

import numpy as np

from sensor_sim.host.flow import Pyramid, follow_points
from sensor_sim.host.tracks import Tracks


def _lattice(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)


# From a box's centre, in shares of its size. Its sides hold background, and its foot swings or rolls.
_BOX_PLACES = _lattice(np.linspace(-0.15, 0.15, 3), np.linspace(-0.35, 0.1, 8))
_CAMERA_PLACES = _lattice(np.linspace(0.08, 0.92, 7), np.linspace(0.1, 0.9, 5))
_OUTLIER_CELLS = 2.5
_GUESS_POINTS = 1.5  # a box's velocity counts as this many good points, and alone moves a hidden box
_VELOCITY_GAIN = 0.5
_GROWTH_DOUBT = 0.02  # times a box's squared height: the evidence at which half of a growth is believed
_MACS_PER_POINT = 40


def _medians(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of [group, point, axis], weighted by [group, point]."""
    order = np.argsort(values, axis=1)
    so_far = np.take_along_axis(weights[..., None] + 1e-9, order, axis=1).cumsum(axis=1)
    middle = (so_far >= so_far[:, -1:] / 2).argmax(axis=1, keepdims=True)
    return np.take_along_axis(values, np.take_along_axis(order, middle, axis=1), axis=1)[:, 0]


def _hidden(points: np.ndarray, shapes: np.ndarray, tracks: Tracks) -> np.ndarray:
    """[box, point]: under a nearer box. That is one found more lately, or else one that ends lower down."""
    bottoms, scores, found_s = shapes[:, 1] + shapes[:, 3] / 2, tracks.found.scores, tracks.found_s
    lower = (bottoms[:, None] < bottoms) & (scores[:, None] <= 2 * scores)
    nearer = np.where(found_s[:, None] == found_s, lower, found_s[:, None] < found_s)
    box, cover = np.nonzero(nearer)
    under = (np.abs(points[box] - shapes[cover, None, :2]) < shapes[cover, None, 2:] / 2).all(axis=2)
    hidden = np.zeros(points.shape[:2], bool)
    np.logical_or.at(hidden, box, under)
    return hidden


class Follower:
    def __init__(self, cell_px: int) -> None:
        self._cell_px = cell_px
        self._camera = np.zeros(2)
        """The whole picture's velocity, in cells a second."""

    def moved(self, tracks: Tracks, before: Pyramid, after: Pyramid, time_s: float) -> tuple[Tracks, int]:
        """The tracks at the time of `after`, and the MACs that it took."""
        elapsed_s, boxes, size = time_s - tracks.time_s, len(tracks.shapes), before[0].shape[::-1]
        if not boxes:
            return tracks.coasted(time_s), 0
        shapes, is_new = tracks.shapes / self._cell_px, ~tracks.velocities.any(axis=1, keepdims=True)
        own = np.where(is_new, 0, tracks.velocities / self._cell_px - self._camera)
        anywhere = np.full(len(_CAMERA_PLACES), np.inf)
        expected = np.broadcast_to(self._camera * elapsed_s, _CAMERA_PLACES.shape)
        camera = follow_points(before, after, _CAMERA_PLACES * size, expected, anywhere)
        self._camera = _medians(camera.shift[None], camera.trust[None])[0] / elapsed_s
        guess = (own + self._camera) * elapsed_s

        offsets = _BOX_PLACES * shapes[:, None, 2:]
        points = shapes[:, None, :2] + offsets
        seen = ~_hidden(points, shapes, tracks) & ((points > 0) & (points < size)).all(axis=2)
        box_of_point = np.nonzero(seen)[0]
        room = shapes[:, 2:].min(axis=1) * (1 + is_new.ravel())
        flow = follow_points(before, after, points[seen], guess[box_of_point], room[box_of_point])
        shifts, trust = np.zeros_like(points), np.zeros(seen.shape)
        shifts[seen], trust[seen] = flow.shift, flow.trust

        apart = np.linalg.norm(shifts - _medians(shifts, trust)[:, None], axis=2)
        weights = trust / (1 + (apart / _OUTLIER_CELLS) ** 2) ** 2
        total, prior = weights.sum(axis=1, keepdims=True), _GUESS_POINTS * np.where(is_new, 0.1, 1)
        shift = (np.einsum("bp,bpa->ba", weights, shifts) + prior * guess) / (total + prior)
        middle = np.einsum("bp,bpa->ba", weights, offsets) / (total + 1e-9)
        arms = offsets - middle[:, None]
        spread = np.einsum("bp,bpa,bpa->b", weights, arms, arms) + _GROWTH_DOUBT * shapes[:, 3] ** 2 + 10
        growth = (np.einsum("bp,bpa,bpa->b", weights, arms, shifts) / spread).clip(-0.1, 0.1)[:, None]

        shapes = np.hstack([shapes[:, :2] + shift - growth * middle, shapes[:, 2:] * (1 + growth)])
        velocities = np.where(is_new, shift, guess + _VELOCITY_GAIN * (shift - guess)) / elapsed_s
        moved = replace(
            tracks, time_s=time_s, shapes=shapes * self._cell_px, velocities=velocities * self._cell_px
        )
        return moved, camera.macs + flow.macs + seen.size * (_MACS_PER_POINT + 2 * boxes)
