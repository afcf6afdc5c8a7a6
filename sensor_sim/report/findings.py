"""The sentences that the findings of all studies share. `results/verdicts.py` decides what they say."""

from collections.abc import Callable

import pandas as pd

from sensor_sim.report.terms import SCOPES
from sensor_sim.results import verdicts
from sensor_sim.results.cautions import BEYOND_FOOTAGE
from sensor_sim.results.verdicts import COSTS, FLOOR_SHARE, STEADY_GAP, objected
from sensor_sim.wording import capitalized, count, known, percent, quantity

OBJECTIONS = {
    "oracle": "it is told the labels",
    "drops-frames": "it drops frames, which lowers power without being a saving",
    "runs-free": "its policy declares no work, so it runs free",
    "beyond-footage": "it has more pixels or frames than the footage, so its score is too kind",
    "floor": f"the first frame alone gets {percent(FLOOR_SHARE)} of its score or more",
}
NOT_SCORED = "Nothing was scored, so these figures do not say what the savings cost in accuracy."
SLOWER_SENSOR = (
    "Between a slower sensor's frames its boxes stand still if consumer.between is hold. With velocity they "
    "move on, which often scores far better."
)
COST_NAMES = {"conversions": "share of conversions", "bandwidth": "bandwidth"} | {
    scope: title.lower() for scope, title in SCOPES.items()
}
Naming = Callable[[pd.Series], str]


def why_not(objections: str) -> str:
    """A cell of the column `objections`, in words."""
    return ", and ".join(OBJECTIONS[name] for name in objections.split())


def cost_text(point: pd.Series, rank_by: str) -> str:
    value = point[COSTS[rank_by]]
    if rank_by not in SCOPES:
        return percent(value) if rank_by == "conversions" else quantity(value, "B/s")
    steady_w, text = point[f"steady_{rank_by}_power_w"], quantity(value, "W")
    if known(steady_w) and abs(steady_w - value) > STEADY_GAP * value:
        text += f", or {quantity(steady_w, 'W')} in the steady state"
    return text


def passed_over_findings(points: pd.DataFrame, rank_by: str, name: Naming) -> list[str]:
    """Of the cheapest point with a good enough score, if an objection ruled it out."""
    if (place := verdicts.passed_over(points, rank_by)) is None:
        return []
    point = points.loc[place]
    cost = cost_text(point, rank_by)
    return [f"Not recommended, though it costs only {cost}: {name(point)}. {objection_sentence(point)}"]


def objection_sentence(point: pd.Series) -> str:
    return f"{capitalized(why_not(point['objections']))}."


def no_verdict(point: pd.Series, whose: str) -> str | None:
    """Why the footage cannot rank designs, going by the point that the others are measured against."""
    if "beyond-footage" in point["objections"]:
        return f"The sensor has more pixels or frames than the footage. {BEYOND_FOOTAGE}"
    if "floor" not in point["objections"]:
        return None
    return (
        f"This footage decides nothing: the floor, which keeps the first frame's answer for ever, gets "
        f"{percent(point['floor_share'])} of {whose} score. "
        "Use footage in which more happens."
    )


def point_notes(points: pd.DataFrame) -> list[str]:
    """What qualifies some of the points that ran."""
    gap = (points["steady_system_power_w"] / points["system_power_w"] - 1).abs()
    kinds = {
        "dropped frames, which lowers power without being a saving": objected(points, "drops-frames"),
        "had late plans, and read with older ones": points["late_plans"] > 0,
        "ran free: the policy declared no work, so it cost no energy or time": objected(points, "runs-free"),
        "had more pixels or frames than the footage: power stands, but there is no verdict on accuracy": (
            objected(points, "beyond-footage")
        ),
        f"had a mean system power over {percent(STEADY_GAP)} from the steady state's, because the first "
        "frame skews so short a clip: see steady_system_power_w": gap > STEADY_GAP,
    }
    return [f"{count(int(rows.sum()), 'point')} {what}." for what, rows in kinds.items() if rows.any()]
