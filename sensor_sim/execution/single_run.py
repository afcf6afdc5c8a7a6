"""One scenario, run in this process so that an error keeps its traceback."""

from dataclasses import replace

from sensor_sim.errors import InputError
from sensor_sim.execution.cache import Cache
from sensor_sim.execution.simulator import CachedSimulator
from sensor_sim.progress import progress_bar
from sensor_sim.results.paired import with_score_difference
from sensor_sim.results.result import Result
from sensor_sim.scenario.schema import Scenario


def run_one(
    scenario: Scenario, replay: bool = False, progress: bool = False, score_full: bool = True
) -> Result:
    """`replay` keeps pictures for a report. Without `score_full`, full readout runs no network."""
    # Without a consumer, hashing a long video could take as long as the run.
    simulator = CachedSimulator(Cache(enabled=scenario.consumer.name != "none"))
    jobs = simulator.jobs(scenario, "all")
    own = jobs["measurement"]
    if not score_full and jobs["reference"] is not own:
        if not simulator.is_labelled(scenario):
            raise InputError("Without labels the score is agreement with full readout, so it must be scored.")
        jobs["reference"] = replace(jobs["reference"], network=False)

    others = {part: job for part, job in jobs.items() if job is not own}
    clips = [clip for job in (own, *others.values()) for clip in simulator.source(job.scenario).clips]
    with progress_bar("Sensing", sum(clip.frame_count for clip in clips), progress) as advance:
        runs = dict.fromkeys(jobs, simulator.simulate(own, replay, advance))
        runs |= {part: simulator.simulate(job, advance=advance) for part, job in others.items()}
    return with_score_difference(Result.of(scenario, simulator.source(scenario), **runs), simulator.cache)
