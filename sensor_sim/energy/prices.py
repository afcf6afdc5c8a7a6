"""Joules as count times unit cost."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sensor_sim.energy.ledger import ITEMS
from sensor_sim.scenario.schema import Scenario

SCOPES = ("sensor", "frontend", "system")
"""Each includes those before it."""
BEYOND_FRONT_END = ("schedule", "consumer", "host")
"""The blocks that only the system pays for."""


def unit_costs_j(scenario: Scenario) -> np.ndarray:
    """In the order of ITEMS."""
    return np.array([item.cost_j(scenario) for item in ITEMS.values()])


def block_of(item: str) -> str:
    return item.partition(".")[0]


def scope_of(item: str, scenario: Scenario) -> str:
    """The narrowest scope that pays for an item."""
    block = block_of(item)
    if block in BEYOND_FRONT_END:
        return "system"
    on_host = block == "canvas" or (block == "policy" and scenario.policy.placement != "sensor")
    return "frontend" if on_host else "sensor"


def items_paid(scenario: Scenario) -> np.ndarray:
    """bool [scope, item]: whether that scope pays for that item."""
    narrowest = np.array([SCOPES.index(scope_of(item, scenario)) for item in ITEMS])
    return narrowest <= np.arange(len(SCOPES))[:, None]


def scope_energies_j(counts: np.ndarray, scenario: Scenario) -> dict[str, np.ndarray]:
    """Energy within each scope, of counts whose last axis follows ITEMS."""
    costs = unit_costs_j(scenario)
    paid_by_scope = zip(SCOPES, items_paid(scenario), strict=True)
    return {scope: (counts * (costs * paid)).sum(axis=-1) for scope, paid in paid_by_scope}


def block_energies_j(totals: np.ndarray, scenario: Scenario) -> dict[str, dict[str, float]]:
    blocks = {block_of(item): {"dynamic": 0.0, "static": 0.0} for item in ITEMS}
    for (name, item), energy_j in zip(ITEMS.items(), totals * unit_costs_j(scenario), strict=True):
        blocks[block_of(name)][item.kind] += float(energy_j)
    return blocks


def ledger_table(totals: np.ndarray, scenario: Scenario) -> pd.DataFrame:
    """One row an item, with its count, unit cost and energy."""
    costs = unit_costs_j(scenario)
    return pd.DataFrame(
        {
            "block": [block_of(item) for item in ITEMS],
            "item": [item.partition(".")[2] for item in ITEMS],
            "kind": [item.kind for item in ITEMS.values()],
            "scope": [scope_of(item, scenario) for item in ITEMS],
            "count": totals,
            "unit": [item.unit for item in ITEMS.values()],
            "unit_cost_j": costs,
            "energy_j": totals * costs,
        }
    )


def patch_energy_j(by_patch: Mapping[str, np.ndarray], scenario: Scenario) -> np.ndarray:
    return np.sum([counts * ITEMS[item].cost_j(scenario) for item, counts in by_patch.items()], axis=0)
