"""The simulations that a scenario's result is made of, and why one may be missing."""

import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sensor_sim.errors import InputError
from sensor_sim.execution.cache import key_of
from sensor_sim.execution.identities import PolicyIdentity
from sensor_sim.scenario.load import structure
from sensor_sim.scenario.replacing import replaced
from sensor_sim.scenario.schema import Scenario
from sensor_sim.scenes.contract import Source
from sensor_sim.simulation.setup import full_readout, on_quiet_scene

Networks = Literal["all", "own", "none"]
"""Which simulations run the network: all, the scenario's own but not its full readout, or none."""


@dataclass(frozen=True)
class Job:
    """One simulation to make."""

    scenario: Scenario
    network: bool = True
    """If not, the consumer's work is counted but never done, and there are no scores."""

    @property
    def name(self) -> str:
        """Equal for jobs that differ in prices alone."""
        return key_of(structure(self.scenario), self.network)


@dataclass(frozen=True)
class Failure:
    """Why one scenario of a study has no result."""

    message: str
    bad_input: bool = False

    @staticmethod
    def of(error: BaseException) -> Failure:
        if isinstance(error, InputError):
            return Failure(str(error), bad_input=True)
        message = f"{type(error).__name__}: {error}"
        if places := traceback.extract_tb(error.__traceback__):
            message += f" ({Path(places[-1].filename).name}, line {places[-1].lineno})"
        return Failure(message)

    def as_error(self) -> Exception:
        return InputError(self.message) if self.bad_input else RuntimeError(self.message)


def jobs_of(scenario: Scenario, source: Source, policy: PolicyIdentity, networks: Networks) -> dict[str, Job]:
    """The jobs, by the argument of `Result.of` that each gives. One job may fill two parts."""
    choice = scenario.consumer
    schedule = choice.schedule or policy.schedule
    every_frame = source.kind == "stills" or choice.name == "none" or schedule in ("every-frame", 1)
    reads_all = (
        scenario.policy.name == "full"
        and scenario.policy.placement != "sensor"
        and choice.fill in (None, "hold")
    )
    own = Job(scenario, network=networks != "none")
    full = Job(full_readout(scenario), network=networks == "all")
    jobs = {"measurement": own, "reference": own if reads_all and every_frame else full}
    if networks == "all" and not every_frame:
        timing = {
            "consumer.schedule": schedule,
            "consumer.between": choice.between or policy.between,
            "consumer.run_rate": choice.run_rate or policy.run_rate,
        }
        jobs["scheduled"] = own if reads_all else Job(replaced(full.scenario, timing))
    if scenario.usage.events_per_day is not None:
        jobs["quiet"] = Job(on_quiet_scene(scenario, source), network=False)  # it would find nobody
    return jobs
