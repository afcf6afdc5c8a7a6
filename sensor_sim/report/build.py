"""From the folder of a result to its page and its figures."""

from pathlib import Path

from sensor_sim.errors import InputError
from sensor_sim.files import atomic_folder
from sensor_sim.report.blocks import Note, Page
from sensor_sim.report.compare_page import compare_page
from sensor_sim.report.diff_page import diff_page
from sensor_sim.report.local_paths import without_folders
from sensor_sim.report.optimize_page import optimize_page
from sensor_sim.report.page import replace_page
from sensor_sim.report.policies_page import policies_page
from sensor_sim.report.policy_tables import SCORES_FILE
from sensor_sim.report.run_page import run_page
from sensor_sim.report.sweep_page import sweep_page
from sensor_sim.results.stored import Stored

_PAGES = {
    "run": run_page,
    "sweep": sweep_page,
    "compare": compare_page,
    "diff": diff_page,
    "optimize": optimize_page,
}
_WRITTEN_BY = {"silicon": "reproduce silicon", "calibrate": "calibrate"}


def page_of(folder: Path) -> Page:
    stored = Stored(folder)
    try:
        return policies_page(stored) if (folder / SCORES_FILE).is_file() else _page_by_summary(stored)
    except KeyError as missing:
        raise InputError(f"{folder} is not the whole of a result: it lacks {missing}.") from missing


def _page_by_summary(stored: Stored) -> Page:
    folder = stored.folder
    if (folder / "results.json").is_file() or (folder / "trials.csv").is_file():
        raise InputError(
            f"{folder} holds an experiment of a paper. For its page, run `sensor-sim reproduce page` on the "
            "folder above it."
        )
    summary = stored.summary()
    kind = summary.get("kind", "run")
    if kind in _WRITTEN_BY:
        raise InputError(
            f"The page of {folder} is not rebuilt from its files. For a new one, run `sensor-sim "
            f"{_WRITTEN_BY[kind]}` again: it needs no footage."
        )
    if kind not in _PAGES:
        raise InputError(f"{folder} holds a result of kind '{kind}'. Reports are for: {', '.join(_PAGES)}.")
    return _PAGES[kind](stored, summary)


def write_report(folder: Path, path: Path | None = None, *, interactive: bool = True) -> Path:
    """Write `report.html`, or `path`. It replaces only a page that sensor-sim wrote and no one has edited."""
    path = path or folder / "report.html"
    replace_page(page_of(folder), path, interactive=interactive)
    return path


def write_figures(folder: Path, out: Path) -> None:
    """Fill a new folder with each figure of the page as SVG and PDF, and with their captions."""
    from sensor_sim.report.printed import draw  # matplotlib is slow to import

    page = without_folders(page_of(folder))
    with atomic_folder(out) as staging:
        for chart in page.charts():
            for file_type in ("svg", "pdf"):
                (staging / f"{chart.name}.{file_type}").write_bytes(draw(chart, file_type))
        captions = [f"{chart.name}: {chart.title}. {chart.caption}" for chart in page.charts()]
        notes = [f"{block.title} {block.text}" for block in page.opening if isinstance(block, Note)]
        text = "\n\n".join([page.title, ", ".join(page.facts), *notes, *captions])
        (staging / "captions.txt").write_text(text + "\n", "utf-8", errors="replace")
