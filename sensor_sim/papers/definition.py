"""The file that defines an experiment: what to run, and the claims that its numbers decide."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    JsonValue,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from sensor_sim.assets import SCENARIOS
from sensor_sim.energy.prices import SCOPES
from sensor_sim.errors import InputError, suggest
from sensor_sim.scenario.section import Section
from sensor_sim.scenario.settings import flatten
from sensor_sim.scenario.yaml_text import read_mapping
from sensor_sim.tasks.registry import METRICS
from sensor_sim.training.tuning_settings import Share, Tuning

EXPERIMENTS = ("cifar10", "cifar10-tokens", "coco", "attention", "video", "mot17", "savings")
FULL = "full"
"""In `against`: the same arm with every pixel read."""
SAVING = "_saving"
"""Ends the metrics that are a share of full readout saved: of `link` bytes, or of a scope's power."""


class Criterion(Section):
    """One number, and the bound that it must lie beyond."""

    arm: str
    budget: Share
    metric: str
    against: str | None = None
    """Another arm or `full`: the number is then the paired difference from it."""
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _has_one_bound(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise ValueError("give either above or below")
        return self


class Claim(Section):
    says: str
    origin: Literal["paper", "check"] = "paper"
    """`check` is a question of ours that the paper does not ask."""
    test: Criterion


class Arm(Section):
    """One line of a figure."""

    label: str
    set: dict[str, JsonValue] = Field(default_factory=dict)
    """Changes to the experiment's scenario."""
    tuned: bool = False
    """Whether the consumer is first fine-tuned under random masking."""
    weights: str | None = None
    """The name of shipped weights for the consumer."""


class Folds(Section):
    """Cross-validation by clip, used when the reported split lacks a class."""

    count: int = Field(default=3, ge=2)
    rnn_steps: PositiveInt = 1500


class Experiment(Section):
    format: Literal[1] = 1
    title: str
    kind: Literal["scores", "video-classes", "attention"] = "scores"
    folder: str
    """Where the data set is, if the user names a folder that holds several."""
    scenario: dict[str, JsonValue]
    parts: list[dict[str, JsonValue]] = Field(default=[{}], min_length=1)
    """Changes to the scenario that each pick other clips. Their frames are scored together."""
    budgets: list[Share] = Field(min_length=1)
    metrics: list[str] = Field(min_length=1)
    arms: dict[str, Arm] = Field(min_length=1)
    tuning: Tuning = Tuning()
    tuning_images: PositiveInt | None = None
    """Cap on the images that fine-tuning sees."""
    folds: Folds = Folds()
    quick_frames: PositiveInt
    """Stills, or frames of each clip, in a rehearsal."""
    claims: list[Claim]
    differs: list[str]
    """How this set-up departs from the paper's."""

    @model_validator(mode="after")
    def _claims_are_measured(self) -> Self:
        for claim in self.claims:
            test = claim.test
            for name, known in ((test.arm, [*self.arms]), (test.against or FULL, [*self.arms, FULL])):
                if name not in known:
                    raise ValueError(f"a claim names the arm '{name}'. {suggest(name, known)}")
            if test.budget not in self.budgets or test.metric not in self.metrics:
                raise ValueError(f"'{claim.says}' needs its budget in budgets and its metric in metrics")
        return self

    @field_validator("metrics")
    @classmethod
    def _are_known(cls, metrics: list[str]) -> list[str]:
        savings = (what + SAVING for what in ("link", *SCOPES))
        known = {"auroc", *savings, *(name for name, m in METRICS.items() if m.has_interval)} - {"agreement"}
        for metric in metrics:
            if metric not in known:
                raise ValueError(f"unknown '{metric}'. {suggest(metric, known)}")
        return metrics

    def wanted(self) -> list[tuple[str, float, str, str | None]]:
        """Arm, budget, metric and rival of each score, and of each difference that a claim uses."""
        scores = [(arm, metric, None) for arm in self.arms for metric in self.metrics]
        claimed = [(claim.test.arm, claim.test.metric, claim.test.against) for claim in self.claims]
        kinds = dict.fromkeys([*scores, *claimed])
        return [(arm, budget, metric, against) for arm, metric, against in kinds for budget in self.budgets]

    def rehearsal(self) -> Self:
        """The same steps on a few frames, at the budgets that claims name, with next to no training."""
        return self.model_copy(
            update={
                "scenario": flatten(self.scenario) | {"source.frames": self.quick_frames},
                "budgets": sorted({claim.test.budget for claim in self.claims}) or self.budgets[:1],
                "tuning": self.tuning.model_copy(
                    update={"epochs": 1, "layers": 1, "batch_size": 2, "hold_out": 0}
                ),
                "tuning_images": self.quick_frames,
                "folds": Folds(count=2, rnn_steps=5),
            }
        )


class _Small(Section):
    """A file's `small` section: a size for one CPU core. Its other keys replace the experiment's."""

    model_config = ConfigDict(extra="allow")

    scenario: dict[str, JsonValue] = Field(default_factory=dict)
    without: list[str] = Field(default_factory=list)
    """Arms to leave out, with their claims."""
    differs: list[str] = Field(default_factory=list)

    def shrink(self, whole: Experiment) -> Experiment:
        claims = [
            claim for claim in whole.claims if not {claim.test.arm, claim.test.against} & {*self.without}
        ]
        changes = {
            "scenario": flatten(whole.scenario) | flatten(self.scenario),
            "arms": {name: arm for name, arm in whole.arms.items() if name not in self.without},
            "claims": claims,
            "differs": [*self.differs, *whole.differs],
        }
        return Experiment.model_validate(dict(whole) | changes | (self.model_extra or {}))


def load_experiment(name_or_file: str | Path, small: bool = False) -> Experiment:
    shipped = SCENARIOS / "papers" / f"{name_or_file}.yaml"
    path = shipped if name_or_file in EXPERIMENTS else Path(name_or_file)
    with faults_of(path):
        tree = read_mapping(path)
        smaller = _Small.model_validate(tree.pop("small", {}))
        whole = Experiment.model_validate(tree)
        return smaller.shrink(whole) if small else whole


@contextmanager
def faults_of(path: Path) -> Iterator[None]:
    """Turn what pydantic finds wrong with this file into a message for the user."""
    try:
        yield
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip() for fault in error.errors())
        raise InputError(f"{path}: {'; '.join(faults)}") from None
