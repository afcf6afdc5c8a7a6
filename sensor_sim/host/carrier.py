"""What the host does between runs of the network: it carries the last answer on, and watches for news."""

import math
from typing import Any

from sensor_sim.host.canvas import Canvas
from sensor_sim.host.flow import Pyramid, pyramid_of
from sensor_sim.host.follow import Follower
from sensor_sim.host.matching import Matcher
from sensor_sim.host.news import Lookout
from sensor_sim.host.schedule import News
from sensor_sim.host.tracks import Tracks
from sensor_sim.host.work import Work
from sensor_sim.scenario.schema import ConsumerChoice
from sensor_sim.sensor.grid import PatchGrid
from sensor_sim.tasks.output import Output

MACS_PER_BOX = 16
_MACS_PER_PAIR = 20
_CELLS_ON_A_SIDE = 180
_LONGEST_BLIND_S = 0.5  # a velocity that was measured over a frame or two says little about later ones


def cell_px(grid: PatchGrid) -> int:
    """The side of the cells in which motion is followed: 4 pixels at 960x540, and 8 at 1080p."""
    return 2 ** max(round(math.log2(math.sqrt(grid.height * grid.width) / _CELLS_ON_A_SIDE)), 1)


class Carrier:
    def __init__(self, grid: PatchGrid, choice: ConsumerChoice) -> None:
        self._cell_px, self._watches = cell_px(grid), choice.schedule == "adaptive"
        self.moves_boxes = choice.between in ("velocity", "motion")
        # Where the network sees every delivered frame, no samples come between its runs.
        follows = choice.between == "motion" and choice.schedule not in (None, "every-frame", 1)
        self._follower = Follower(self._cell_px) if follows else None
        self._matcher = Matcher(follows)
        self._lookout: Lookout | None = None
        self._pyramid: Pyramid = []
        self._held: Any = None
        self._longest_coast_s = _LONGEST_BLIND_S if follows else math.inf
        self.tracks = Tracks(grid.height, grid.width)
        """Empty unless there are boxes, and they are to be moved."""

    @property
    def memory_bytes(self) -> int:
        return self._plane_bytes + (self._lookout.memory_bytes if self._lookout else 0)

    @property
    def _plane_bytes(self) -> int:
        """A byte a cell, for the last frame's planes and the new ones."""
        return 2 * sum(level.size for level in self._pyramid)

    def advance(self, canvas: Canvas, time_s: float) -> tuple[News, Work]:
        """Bring the boxes up to a frame that has just been stored."""
        before, news, macs, traffic = self._pyramid, News.NONE, MACS_PER_BOX * len(self.tracks.shapes), 0
        if self._follower or self._watches:
            plane, work = canvas.brightness(self._cell_px)
            self._pyramid = pyramid_of(plane)
            macs, traffic = macs + work.macs + 2 * plane.size, work.memory_bytes + self._plane_bytes
        if self._follower and before and time_s - self.tracks.time_s <= self._longest_coast_s:
            self.tracks, following_macs = self._follower.moved(self.tracks, before, self._pyramid, time_s)
            macs += following_macs
        else:
            self.tracks = self.tracks.coasted(time_s, self._longest_coast_s)
        if self._lookout:
            news, macs = self._lookout.news(plane, self._boxes()), macs + self._lookout.macs
        return news, Work(macs, traffic)

    def take(self, answer: Any, consecutive: bool) -> Work:
        """The network's answer for the frame that was last advanced to. Only boxes can be moved."""
        self._held, macs = answer, 0
        if self.moves_boxes and isinstance(answer, Output):
            macs += _MACS_PER_PAIR * len(answer.scores) * len(self.tracks.shapes)
            self.tracks = self._matcher.joined(self.tracks, answer, consecutive)
        if self._watches:
            self._lookout = Lookout(self._pyramid[0], self._cell_px, self._boxes())
            macs += self._lookout.macs
        return Work(macs)

    def answer(self, time_s: float | None = None) -> Any:
        """For the frame that was last advanced to, or for a later time of which there are no samples."""
        if not len(self.tracks.shapes):
            return self._held
        tracks = self.tracks if time_s is None else self.tracks.coasted(time_s, self._longest_coast_s)
        return tracks.answer()

    def _boxes(self) -> Output:
        if len(self.tracks.shapes):
            return self.tracks.answer()
        return self._held if isinstance(self._held, Output) else Output()
