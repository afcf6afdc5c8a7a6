"""Every policy, consumer, reader and report, at three sizes and at ten times the length, as a Markdown table.

It takes 5 to 12 minutes on two cores. Words after the command keep only the rows that hold one of them.
"""

import argparse
import io
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import layouts
from timing import command, seconds

import sensor_sim
from sensor_sim.cli.groups import app
from sensor_sim.policies.registry import POLICIES
from sensor_sim.report.build import write_figures, write_report
from sensor_sim.scenario.load import scenario_yaml

Shape = tuple[int, int, int]
"""Height, width and frames."""
Calls = tuple[Callable[[], object], list[object]]
"""The same work as a Python call, and as the words of a command."""

SHAPES = {"QVGA": (240, 320, 60), "1080p": (1080, 1920, 8), "4K": (2160, 3840, 3)}
QUICK_SHAPES = {"QVGA": (240, 320, 3)}
NETWORK_FRAMES = 2
LONGER = 10
SCRATCH = tempfile.TemporaryDirectory()


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def run(scenario: Path) -> Calls:
    return lambda: sensor_sim.run(scenario), ["run", scenario, "--no-report"]


def run_with_report(scenario: Path) -> Calls:
    return lambda: sensor_sim.run(scenario, new_folder(), trace=True), ["run", scenario, "--trace"]


def sweep(scenario: Path) -> Calls:
    vary = "sensor.adc.bits=8,10"
    words = ["sweep", scenario, f"--vary={vary}", "--workers=1"]
    return lambda: sensor_sim.sweep(scenario, [vary], new_folder(), workers=1), words


def compare(scenario: Path) -> Calls:
    words = ["compare", scenario, "--budgets=0.3", "--workers=1"]
    return lambda: sensor_sim.compare(scenario, (), [0.3], new_folder(), workers=1), words


@cache
def stored(scenario: Path) -> Path:
    sensor_sim.run(scenario, folder := new_folder())
    return folder


def diff(scenario: Path) -> Calls:
    folder = stored(scenario)
    return lambda: sensor_sim.diff(folder, folder, new_folder()), ["diff", folder, folder]


def static(scenario: Path) -> Calls:
    folder = stored(scenario)
    return lambda: write_report(folder, interactive=False), ["report", folder, "--static"]


def figures(scenario: Path) -> Calls:
    folder = stored(scenario)
    return lambda: write_figures(folder, new_folder()), ["report", folder, "--figures", new_folder()]


@cache
def source(layout: layouts.Layout, shape: Shape) -> layouts.Source:
    return layout(new_folder(), *shape)


@dataclass(frozen=True)
class Case:
    name: str
    policy: str = "random"
    consumer: str = "none"
    layout: layouts.Layout = layouts.video
    work: Callable[[Path], Calls] = run

    def calls(self, shape: Shape) -> Calls:
        call, words = self.work(scenario_file(self.policy, self.consumer, self.layout, shape))
        return call, words if words[0] == "report" else [*words, "--out", new_folder()]


@cache
def scenario_file(policy: str, consumer: str, layout: layouts.Layout, shape: Shape) -> Path:
    settings = {"policy.name": policy, "consumer.name": consumer, "source": source(layout, shape)}
    scenario = sensor_sim.load_scenario(settings | {"sensor.height": shape[0], "sensor.width": shape[1]})
    (path := new_folder() / "scenario.yaml").write_text(scenario_yaml(scenario), "utf-8")
    return path


def cases() -> Iterator[Case]:
    for name in POLICIES:
        yield Case(f"policy {name}", name, layout=layouts.mot if name == "oracle" else layouts.video)
    for name in ("vit", "resnet18", "mobilenet", "detr", "transtrack"):
        yield Case(f"consumer {name}", consumer=name)
    # The oracle is what makes a run without a consumer read the labels.
    for policy, group in (("random", layouts.WITHOUT_SALIENCE), ("oracle", layouts.WITH_SALIENCE)):
        for layout in group:
            yield Case(f"reader {layout.__name__}", policy, layout=layout)
    for work in (run_with_report, sweep, compare, diff, static, figures):
        yield Case(f"report {work.__name__}", work=work)


def typed_s(words: list[object]) -> float:
    """Of a command in this process, so without the start-up that is the same for any input."""
    with redirect_stdout(io.StringIO()):
        return seconds(lambda: app(list(map(str, words)), standalone_mode=False))


def row(case: Case, shapes: dict[str, Shape]) -> list[str]:
    network = case.consumer != "none"
    sizes = [
        (height, width, NETWORK_FRAMES if network else count) for height, width, count in shapes.values()
    ]
    case.calls((*sizes[0][:2], 2))[0]()  # imports, and loads the kernels
    cells, python_s = [case.name], []
    for shape in sizes:
        call, words = case.calls(shape)
        python_s.append(seconds(call))
        cells.append(f"{python_s[-1] * 1e3 / shape[2]:,.1f} / {typed_s(words) * 1e3 / shape[2]:,.1f}")
    wall_s, peak_bytes = command(*case.calls(sizes[-1 if network else 0])[1])
    if network or case.layout is layouts.builtin:
        return [*cells, f"{wall_s:.1f}", "", f"{peak_bytes >> 20}"]
    call, words = case.calls((*sizes[0][:2], LONGER * sizes[0][2]))
    growth = seconds(call) / python_s[0]
    return [*cells, f"{wall_s:.1f}", f"{growth:.1f}", f"{peak_bytes >> 20} to {command(*words)[1] >> 20}"]


def whole_commands(shape: Shape, what: str) -> None:
    for count in (shape[2], LONGER * shape[2]):
        _, words = Case("", work=run_with_report).calls((*shape[:2], count))
        wall_s, peak_bytes = command(*words)
        size_mb = (Path(str(words[-1])) / "report.html").stat().st_size / 1e6
        print(f"| {count:,} of {what} | {wall_s:.1f} | {peak_bytes >> 20} | {size_mb:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="such as policy, detr or long")
    parser.add_argument("--quick", action="store_true", help="a few small frames, to see that it works")
    arguments = parser.parse_args()
    shapes, words = QUICK_SHAPES if arguments.quick else SHAPES, set(arguments.words)
    os.environ["SENSOR_SIM_CACHE_SIZE"] = "0"

    header = ["", *(f"{name}, ms" for name in shapes), "Command, s", f"Time at {LONGER}x", "Peak, MiB"]
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for case in cases():
        if not words or words & set(case.name.split()):
            print("| " + " | ".join(row(case, shapes)) + " |", flush=True)
    frames = ", ".join(f"{shape[2]} at {name}" for name, shape in shapes.items())
    print(
        f"\nMilliseconds a frame through Python / the command line, after start-up, with full readout's run "
        f"and the cache off. Frames: {frames}; {NETWORK_FRAMES} for a consumer, whose loading is included. "
        f"The last three columns are for QVGA, and for a consumer the largest size: a whole command, time at "
        f"{LONGER} times the length over time at the usual one, and the command's memory at both lengths.\n"
    )
    if not words or "long" in words:
        print(
            "| Frames, with report and trace | Command, s | Peak, MiB | report.html, MB |\n|---|---|---|---|"
        )
        whole_commands((240, 320, 3 if arguments.quick else 1000), "QVGA")
        if not arguments.quick:
            whole_commands((2160, 3840, 12), "4K")


if __name__ == "__main__":
    with SCRATCH:
        main()
