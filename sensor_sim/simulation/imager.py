"""From the scene to the codes in a canvas, at the gain that auto-exposure has chosen."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from sensor_sim.clock import PS_PER_S
from sensor_sim.host.canvas import Canvas
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Frame
from sensor_sim.sensor.exposure import AutoExposure, apply_gain, patch_statistics
from sensor_sim.sensor.grid import Factors
from sensor_sim.sensor.photometry import Response, brightened_levels, white_e_per_s
from sensor_sim.sensor.pixels import PixelArray
from sensor_sim.sensor.plan import Exposure
from sensor_sim.simulation.record import ClipRecord, clip_key
from sensor_sim.simulation.survey import leaves_exposure_alone, surveyed_frames


class Imager:
    def __init__(self, scenario: Scenario, record: ClipRecord) -> None:
        self._sensor, self._seed, self._record = scenario.sensor, scenario.seed, record
        steers = not (self._sensor.exposure or self._sensor.noise.ideal) and record.frames > 1
        self._auto = AutoExposure(self._sensor, record.grid) if steers else None
        self._sample = record.clip.sampler and record.clip.sampler()
        self._operating: tuple[Response, PixelArray] | None = None
        self._drawn_with: dict[Canvas, Response] = {}

    @property
    def white_e_per_s(self) -> float:
        """The photocurrent that the picture is to show as white."""
        return self._auto.white_e_per_s if self._auto else white_e_per_s(self._sensor)

    def read(
        self, frame: int, scene: np.ndarray | None, factors: Factors, exposure: Exposure, is_preview: bool
    ) -> Callable[[Canvas], None]:
        """Returns what puts the read into a canvas. Of a scene of None, only the meter's part is computed."""
        record, patch, whole = self._record, self._record.grid.patch, scene is not None
        meter = None if exposure.manual else self._auto
        response, pixels = self._operating_point(exposure.duration_s)
        noise_e = self._sensor.pixel.read_noise_e
        if scene is None and meter and not leaves_exposure_alone(record.clip, response, noise_e):
            scene = self._scene_for_the_meter(frame)
        if scene is not None and self._sample:
            moved = self._sample(frame, exposure.starts_s, exposure.duration_s)
            scene = scene if moved is None else moved
        counted = False

        def store(canvas: Canvas) -> None:
            nonlocal counted
            self._fit(canvas, response)
            stored, codes = canvas.accept(factors, frame), canvas.samples.codes
            if scene is None:
                return
            stored = stored * meter.metered if meter and not whole else stored
            pixels.read(scene, stored, (clip_key(record.clip.name), frame, int(is_preview)), codes)
            if response.digital_gain > 1:
                apply_gain(codes, stored, patch, response.gained_codes)
            if counted:  # the sensor's own canvas had it first
                return
            counted = True
            sums, saturated = patch_statistics(codes, stored, patch, response.saturated_code)
            if whole:
                record.saturated_pixels[frame] += saturated
                record.inspected_pixels[frame] += record.grid.patch_samples[stored > 0].sum()
            if meter:
                meter.observe(sums, stored, response, record.tick_ps[frame] / PS_PER_S)

        return store

    def _operating_point(self, exposure_s: float) -> tuple[Response, PixelArray]:
        response = Response.of(self._sensor, exposure_s, self.white_e_per_s)
        if self._operating is None or self._operating[0] != response:
            self._operating = response, PixelArray(self._sensor, self._record.grid, response, self._seed)
        return self._operating

    def _fit(self, canvas: Canvas, response: Response) -> None:
        """Bring what a canvas holds to the brightness of a new read."""
        ratio = self._drawn_with.get(canvas, response).shown_white_e_per_s / response.shown_white_e_per_s
        self._drawn_with[canvas] = response
        if abs(ratio - 1) > 1e-6:
            canvas.rescale(response.brightened_codes(ratio), brightened_levels(ratio))

    @cached_property
    def _unseen_frames(self) -> enumerate[Frame]:
        return enumerate(surveyed_frames(self._record.clip))

    def _scene_for_the_meter(self, frame: int) -> np.ndarray:
        return next(found.pixels for index, found in self._unseen_frames if index == frame)
