"""Every setting of a scenario with its unit, range and source."""

import json

import pandas as pd

from sensor_sim.files import legible
from sensor_sim.scenario.schema import Scenario, fields, units, value_at


def parameter_table(scenario: Scenario) -> pd.DataFrame:
    """`value` is text; `number`, `low` and `high` are in the SI `unit`, where there are numbers."""
    rows = []
    for key, field in fields().items():
        if key.partition(".")[0] in ("format", "sweep", "optimize", "provenance"):
            continue
        value, note = value_at(scenario, key), scenario.provenance.get(key)
        low, high = note.range if note and note.range else (None, None)
        is_default = value == field.get_default(call_default_factory=True)
        text = json.dumps(value) if isinstance(value, dict | tuple | bool | None) else legible(str(value))
        rows.append(
            {
                "key": key,
                "value": text,
                "number": float(value) if type(value) in (int, float) else None,
                "unit": units().get(key, ""),
                "low": low,
                "high": high,
                "source": note.source if note else "default" if is_default else "this scenario",
                "description": field.description or "",
            }
        )
    return pd.DataFrame(rows)
