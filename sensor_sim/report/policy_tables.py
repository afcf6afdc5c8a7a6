"""The tables of `sensor-sim reproduce policies`: reading them, and picking the rows that matter."""

import pandas as pd

from sensor_sim.results.stored import Stored
from sensor_sim.results.verdicts import CostAtScore, cost_at_score, merit
from sensor_sim.wording import percent

SCORES_FILE = "scores.csv"
POOLED = "All sequences"
DEFAULT = "default"
"""The setting of a design that varies nothing."""
_NAMES = ("task", "footage", "design", "setting", "rival_setting", "objections")


def read_tables(stored: Stored) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores, and the paired differences."""
    scores, pairs = stored.csv("scores", _NAMES), stored.csv("pairs", _NAMES)
    if "role" not in scores:
        scores, pairs = _from_first_release(scores, pairs)
    return scores.fillna({"objections": ""}), pairs


def _from_first_release(scores: pd.DataFrame, pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Its tables had no roles, and a design's only setting was its share of the conversions."""
    is_full = scores["design"] == "full"
    roles = pd.Series("candidate", scores.index).mask(scores["design"].isin(pairs["rival"]), "rival")
    full_w = scores["system_power_w"].where(is_full).groupby([scores["task"], scores["footage"]])
    scores = scores.assign(
        role=roles.mask(is_full, "full"),
        setting=scores["share"].map(percent),
        power_share=scores["system_power_w"] / full_w.transform("first"),
        macs_share=None,
        new_place=None,
        objections="",
        error=None,
        higher_is_better=True,
    )
    settings = pairs["share"].map(percent)
    return scores, pairs.assign(setting=settings, rival_setting=settings)


def footages(task: pd.DataFrame) -> list[str]:
    """The pooled footage first, then the places that are new to the policies, then the others."""
    order = task.drop_duplicates("footage")
    rank = 2 * (order["footage"] == POOLED) + order["new_place"].eq(True)
    return list(order["footage"][rank.sort_values(ascending=False, kind="stable").index])


def of_first_metric(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["metric"] == rows["metric"].iloc[0]]


def featured(rows: pd.DataFrame) -> pd.Series | None:
    """The first candidate, at its default setting if that was run."""
    candidates = of_first_metric(rows).query("role == 'candidate'")
    if candidates.empty:
        return None
    own = candidates[candidates["design"] == candidates["design"].iloc[0]]
    return own.loc[(own["setting"] == DEFAULT).idxmax()]


def rows_of(rows: pd.DataFrame, design: pd.Series) -> pd.Series:
    """Which rows are of this design at this setting."""
    return (rows["design"] == design["design"]) & (rows["setting"] == design["setting"])


def has_curves(rows: pd.DataFrame) -> bool:
    """Whether rivals are compared at an equal score, and not at equal conversions."""
    return bool(((rows["role"] == "rival") & rows["share"].isna()).any())


def cheapest_rival(rows: pd.DataFrame, design: pd.Series) -> tuple[str, CostAtScore] | None:
    """The family of rivals that pays the least system power for this design's score."""
    rows = of_first_metric(rows)
    full, wanted = rows[rows["role"] == "full"], merit(rows)[design.name]
    found = [
        (str(name), cost)
        for name, curve in rows[rows["role"] == "rival"].groupby("design", sort=False)
        if (cost := cost_at_score(pd.concat([curve, full]), "system_power_w", wanted))
    ]
    return min(found, key=lambda one: one[1].cost, default=None)


def best_scoring_rival(rows: pd.DataFrame, design: pd.Series) -> pd.Series | None:
    """Of those with this design's share of the conversions."""
    rows = of_first_metric(rows).dropna(subset="score")
    rivals = rows[rows["role"].isin(["rival", "smaller"]) & (rows["share"] == design["share"])]
    return rivals.loc[merit(rivals).idxmax()] if len(rivals) else None
