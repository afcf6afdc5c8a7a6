"""How far power can be off, given the ranges of the prices.

Power is linear in every price, so its extremes are exact and need no sampling.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sensor_sim.energy.prices import SCOPES, items_paid, unit_costs_j
from sensor_sim.scenario.replacing import repriced
from sensor_sim.scenario.schema import Scenario, price_keys, value_at

METHOD = (
    "Exact extremes with every energy and power anywhere in its stated range, and the same prices for full "
    "readout. Timing, noise and the structure of the model are taken as given."
)


class Counted(Protocol):
    @property
    def counts_per_s(self) -> np.ndarray: ...


@dataclass(frozen=True)
class PriceModel:
    """The power of a run and of its full readout, as a function of the prices."""

    keys: tuple[str, ...]
    watts: np.ndarray
    """[run or full readout, scope, key]: the power that one joule or watt of a price causes."""
    bounds: np.ndarray
    """[low or high, key]. A price without a range is at its value."""

    @staticmethod
    def of(scenario: Scenario, run: Counted, full_readout: Counted) -> PriceModel:
        keys = tuple(sorted(key for key in price_keys() if value_at(scenario, key) is not None))
        free = repriced(scenario, dict.fromkeys(keys, 0.0))
        costs = np.array([unit_costs_j(repriced(free, {key: 1.0})) for key in keys])
        rates = np.array([run.counts_per_s, full_readout.counts_per_s])
        notes = [scenario.provenance.get(key) for key in keys]
        bounds = [
            note.range if note and note.range else (value_at(scenario, key),) * 2
            for key, note in zip(keys, notes, strict=True)
        ]
        return PriceModel(keys, (rates[:, None] * items_paid(scenario)) @ costs.T, np.array(bounds, float).T)

    def fixing(self, prices: Mapping[str, float]) -> PriceModel:
        """With no uncertainty left in these prices."""
        bounds = self.bounds.copy()
        bounds[:, [self.keys.index(key) for key in prices]] = list(prices.values())
        return PriceModel(self.keys, self.watts, bounds)

    def power_range_w(self, full: bool = False) -> dict[str, list[float]]:
        return dict(zip(SCOPES, (self.watts[int(full)] @ self.bounds.T).tolist(), strict=True))

    def swings_w(self) -> np.ndarray:
        """[scope, key]: the change of power as one price crosses its range."""
        return self.watts[0] * (self.bounds[1] - self.bounds[0])

    def saving_range(self) -> dict[str, list[float] | None]:
        """Of 1 - power / full readout's power. None where full readout may cost nothing."""
        (ours, full), (low, high) = self.watts, self.bounds
        defined = full @ low > 0
        sign = np.array([1.0, -1.0])[:, None, None]
        ours, full = ours[defined], full[defined]
        # Dinkelbach's method: move to the corner that pushes the ratio furthest, until it stays.
        prices = np.broadcast_to(low, (2, *ours.shape))
        for _ in self.keys:
            ratio = (ours * prices).sum(axis=2) / (full * prices).sum(axis=2)
            corner = np.asarray(np.where(sign * (ours - ratio[..., None] * full) > 0, high, low))
            if np.array_equal(corner, prices):
                break
            prices = corner
        savings = iter((1 - ratio).T.tolist())
        return {scope: next(savings) if known else None for scope, known in zip(SCOPES, defined, strict=True)}
