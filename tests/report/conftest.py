import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sensor_sim

SPOTTER = Path(__file__).with_name("spotter.py")


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Eight frames of 96 x 64 pixels in which a white square moves right, with its labels beside them."""
    folder = tmp_path_factory.mktemp("clip") / "=<b onmouseover=x>clip"
    folder.mkdir()
    for frame in range(8):
        pixels = np.full((64, 96, 3), 110, np.uint8)
        pixels[16:40, 8 * frame : 8 * frame + 24] = 255
        Image.fromarray(pixels).save(folder / f"{frame}.png")
    labels = "".join(f"{frame + 1},1,{8 * frame + 1},17,24,24,1,1,1\n" for frame in range(8))
    folder.with_name("gt.txt").write_text(labels)
    return folder


@pytest.fixture(scope="session")
def scenario(clip):
    def load(changes=None):
        base = {
            "source.path": str(clip),
            "source.labels": str(clip.with_name("gt.txt")),
            "policy.name": "random",
            "policy.budget": 0.25,
            "consumer.name": f"{SPOTTER}:Spotter",
        }
        return sensor_sim.load_scenario(None, base | (changes or {}))

    return load


@pytest.fixture
def run(scenario, tmp_path):
    """Run with some settings changed, and return the folder."""

    def write(changes=None, name="run", **options):
        sensor_sim.run(scenario(changes), tmp_path / name, **options)
        return tmp_path / name

    return write


@pytest.fixture
def summary_of():
    return lambda folder: json.loads((folder / "summary.json").read_text())


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser):
    """Open a folder's page. Any console message, request or injected script fails the test."""
    context, faults = browser.new_context(offline=True), []
    context.set_default_timeout(180_000)  # a busy machine must not fail a test

    def open_page(folder, width=1200):
        page, url = context.new_page(), (folder / "report.html").as_uri()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith((url, "data:")) or faults.append(sent.url))
        page.goto(url)
        page.wait_for_function("[...document.querySelectorAll('.chart')].every(c => c.querySelector('svg'))")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("window.hacked") is None
        assert page.locator("main b, main img[src=x]").count() == 0
        return page

    yield open_page
    context.close()
    assert faults == []
