"""What repricing, the cache and a second worker save, through the command line with start-up and report.

Name `prices`, `repeat` or `workers` to run only those. Each cold command gets an empty cache.
"""

import sys
import tempfile
import uuid
from pathlib import Path

from timing import command


def seconds(scratch, cache, *arguments):
    return command(*arguments, "--out", scratch / uuid.uuid4().hex, cache=scratch / cache)[0]


def prices(scratch):
    scenario = ["--set=source.frames=5", "--set=consumer.name=detr"]
    keys = ("sensor.adc.energy_per_conversion", "sensor.link.energy_per_byte", "sensor.roic.read_energy")
    values = ",".join(f"{10 * step}pJ" for step in range(1, 11))
    run_s = seconds(scratch, "run", "run", *scenario)
    sweep_s = seconds(scratch, "sweep", "sweep", *scenario, *(f"--vary={key}={values}" for key in keys))
    print(f"DETR: one run {run_s:.1f} s, 1,000 prices {sweep_s:.1f} s: {sweep_s - run_s:+.1f} s")


def repeat(scratch):
    first_s, again_s = (seconds(scratch, "compare", "compare", "--set=source.frames=30") for _ in range(2))
    print(f"DETR comparison: first {first_s:.1f} s, again {again_s:.1f} s: {first_s / again_s:.1f}x")


def workers(scratch):
    budgets = ",".join(f"{percent}%" for percent in range(10, 60))
    sweep = [
        "sweep",
        "--set=consumer.name=none",
        "--set=policy.name=glance",
        f"--vary=policy.budget={budgets}",
    ]
    one_s, two_s = (seconds(scratch, f"w{count}", *sweep, f"--workers={count}") for count in (1, 2))
    print(f"50 simulations: one worker {one_s:.1f} s, two {two_s:.1f} s: {one_s / two_s:.2f}x")


if __name__ == "__main__":
    benchmarks = {"prices": prices, "repeat": repeat, "workers": workers}
    with tempfile.TemporaryDirectory() as folder:
        warm_up = ["--set=source.frames=3", "--set=consumer.name=none", "--policies=change,glance"]
        seconds(Path(folder), "kernels", "compare", *warm_up)  # compiles the kernels
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](Path(folder))
