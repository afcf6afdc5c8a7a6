"""`calibrate`: from a table of measured modes to a preset, its tables and its report."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from sensor_sim.calibration.calibration_page import calibration_page
from sensor_sim.calibration.held_out import Calibration, fit_modes
from sensor_sim.calibration.modes import read_modes
from sensor_sim.calibration.preset import preset_yaml
from sensor_sim.files import atomic_folder
from sensor_sim.progress import progress_bar
from sensor_sim.report.page import write_page
from sensor_sim.scenario.load import load_scenario
from sensor_sim.scenario.schema import Scenario
from sensor_sim.spreadsheet import write_csv


def calibrate(
    modes: str | Path | pd.DataFrame,
    scenario: Scenario | str | Path | None = None,
    out: str | Path | None = None,
    *,
    fit: str | Sequence[str] = (),
    tolerance: float = 0.02,
    report: bool = True,
    progress: bool = False,
) -> Calibration:
    """Fit the preset of `scenario` to a chip's modes. With `out`, write the new preset to that new folder.

    `fit` names the coefficients to move; the default is all that have a range. `tolerance` is the relative
    error of a measurement.
    """
    scenario = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    measured, named = read_modes(modes), [fit] if isinstance(fit, str) else fit
    name = "a table of modes" if isinstance(modes, pd.DataFrame) else Path(modes).name
    with atomic_folder(Path(out)) if out else nullcontext() as folder:
        with progress_bar("Fitting", len(measured), progress) as advance:
            calibration = fit_modes(scenario, measured, named, tolerance, advance)
        if folder:
            (folder / "preset.yaml").write_text(preset_yaml(calibration, name), "utf-8")
            (folder / "summary.json").write_text(json.dumps(calibration.summary, indent=2) + "\n", "utf-8")
            write_csv(calibration.modes, folder / "modes.csv")
            write_csv(calibration.coefficients, folder / "coefficients.csv")
            if report:
                write_page(calibration_page(calibration, name), folder / "report.html")
    return calibration
