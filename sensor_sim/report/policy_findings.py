"""What the tables of `sensor-sim reproduce policies` say, in words."""

import pandas as pd

from sensor_sim.report import policy_tables as tables
from sensor_sim.report.findings import why_not
from sensor_sim.report.terms import metric_name
from sensor_sim.results.verdicts import CostAtScore
from sensor_sim.wording import count, known, percent, quantity, score


def conclusion(scores: pd.DataFrame) -> list[str]:
    """For each task, how its first candidate does: pooled, and on each place that is new to it."""
    sentences = []
    for title, task in scores.groupby("task", sort=False):
        first, *others = tables.footages(task)
        new = set(task.loc[task["new_place"].eq(True), "footage"])
        for footage in (first, *(other for other in others if other in new)):
            rows = task[task["footage"] == footage]
            if (design := tables.featured(rows)) is None:
                continue
            pooled = f"pooled over {count(len(others), 'sequence')}"
            where = pooled if footage == tables.POOLED else f"on {footage}"
            objection = f"But {why_not(design['objections'])}." if design["objections"] else ""
            parts = [_against_full_readout(rows, design), _against_rivals(rows, design)]
            parts += [_schedule_alone(rows), objection]
            sentences.append(f"{title}, {where}: {' '.join(filter(None, parts))}")
    return sentences or ["No candidate was run, so there is nothing to conclude."]


def design_name(design: pd.Series) -> str:
    name, setting = design["design"], design["setting"]
    return name if setting == tables.DEFAULT else f"{name} at {setting}"


def rival_power(cost: CostAtScore) -> str:
    watts, below, above = (quantity(one, "W") for one in cost)
    return f"at most {watts}" if cost.below is None else f"about {watts} (between {below} and {above})"


def share_of_rival(design: pd.Series, cost: CostAtScore) -> str:
    """If the rival's cheapest design already has the score, a cheaper one might have it too."""
    share = percent(design["system_power_w"] / cost.cost)
    return f"at least {share}" if cost.below is None else share


def _against_full_readout(rows: pd.DataFrame, design: pd.Series) -> str:
    costs = f"{percent(design['power_share'])} of full readout's system power"
    if known(design["macs_share"]):
        costs += f" and {percent(design['macs_share'])} of its MACs"
    own = rows[tables.rows_of(rows, design)].to_dict("records")
    kept = " and ".join(f"{percent(row['retained'])} of its {metric_name(row['metric'])}" for row in own)
    return f"{design_name(design)} takes {costs}, and keeps {kept}."


def _against_rivals(rows: pd.DataFrame, design: pd.Series) -> str:
    if not known(design["score"]):
        return ""
    metric = metric_name(design["metric"])
    if tables.has_curves(rows):
        if (cheapest := tables.cheapest_rival(rows, design)) is None:
            return f"No rival reaches its {metric}."
        name, cost = cheapest
        return (
            f"For the same {metric} the best rival, {name}, needs {rival_power(cost)}; {design['design']} "
            f"takes {quantity(design['system_power_w'], 'W')}, {share_of_rival(design, cost)} of that."
        )
    if (rival := tables.best_scoring_rival(rows, design)) is None:
        return ""
    return (
        f"Its {metric} is {score(design['score'])}. The best rival at these conversions, {rival['design']}, "
        f"scores {score(rival['score'])} on {percent(rival['power_share'])} of full readout's power."
    )


def _schedule_alone(rows: pd.DataFrame) -> str:
    """So that no reader credits sparse readout with what the schedule saves."""
    scheduled = tables.of_first_metric(rows).query("role == 'full-scheduled'")
    if scheduled.empty:
        return ""
    row = scheduled.iloc[0]
    return (
        f"With every pixel read, the schedule alone takes {quantity(row['system_power_w'], 'W')} and keeps "
        f"{percent(row['retained'])} of the {metric_name(row['metric'])}."
    )
