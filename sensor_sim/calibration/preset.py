"""A calibration as a preset file."""

from typing import Any

from sensor_sim.calibration.held_out import Calibration
from sensor_sim.scenario.schema import FORMAT, fields, units, value_at
from sensor_sim.scenario.settings import nest
from sensor_sim.scenario.yaml_text import to_yaml

_OF_A_MODE = ("sensor.preset", "sensor.height", "sensor.width", "sensor.frame_rate", "sensor.exposure")
_VERDICTS = {
    "identified": "the data identify it",
    "confounded": "NOT identified: others can stand in for it, so the split is the starting preset's",
    "too small": "NOT identified: the measurement error hides its effect, so it moved with the rest",
}


def written(key: str, value: Any, digits: int = 6) -> Any:
    """A setting's value as a preset holds it: rounded, and with its unit."""
    unit = units().get(key, "%")
    if not isinstance(value, float):
        return value
    return float(f"{value:.{digits}g}") if unit == "%" else f"{value:.{digits}g} {unit}"


def preset_yaml(calibration: Calibration, data_name: str) -> str:
    """Holds every value, so it stays the same whatever becomes of the preset that it started from."""
    scenario = calibration.scenario
    fitted = calibration.coefficients.query("status != 'unused'").set_index("key")
    settings: dict[str, Any] = {"format": FORMAT}
    for key, field in fields().items():
        if not key.startswith("sensor.") or key in _OF_A_MODE:
            continue
        value, note = value_at(scenario, key), scenario.provenance.get(key)
        ends, source = (note.range, note.source) if note else (None, f"given with {data_name}")
        if key in fitted.index:
            value, low, high, status = fitted.loc[key, ["value", "low", "high", "status"]]
            ends, source = (low, high), f"fitted to {data_name}; {_VERDICTS[status]}"
        elif value == field.default:
            continue
        settings[key] = {"value": written(key, value)}
        if ends:
            settings[key]["range"] = [written(key, end) for end in ends]
        settings[key]["source"] = source
    heading = "# Written by `sensor-sim calibrate`. Use it with: --set sensor.preset=THIS_FILE\n"
    return heading + to_yaml(nest(settings))
