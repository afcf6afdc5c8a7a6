"""What `pip install` delivers."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[1]
USE_THE_DATA = """
import sensor_sim
from sensor_sim.assets import MODELS

scenario = sensor_sim.load_scenario("adc-bits", {"sensor.preset": "column-parallel"})
print(MODELS, scenario.sensor.roic.addressing)
"""


def test_the_wheel_holds_the_code_the_pages_the_weights_and_the_scenarios(tmp_path):
    command = [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT]
    built = subprocess.run(command, capture_output=True, text=True)
    if built.returncode and "pip install" in (log := built.stdout + built.stderr) and "Building" not in log:
        pytest.skip("the build backend cannot be installed from here")
    assert built.returncode == 0, built.stderr

    expected = {
        f"{prefix}{path.relative_to(ROOT).as_posix()}"
        for folder, prefix in (
            ("sensor_sim", ""),
            ("models", "sensor_sim/data/"),
            ("scenarios", "sensor_sim/data/"),
        )
        for path in (ROOT / folder).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(tmp_path)
    printed = subprocess.check_output([sys.executable, "-c", USE_THE_DATA], cwd=tmp_path, text=True)
    assert printed == f"{tmp_path / 'sensor_sim/data/models'} row\n"


def test_the_dependencies_are_what_the_source_uses():
    def canonical(requirement):
        return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()

    imported = {"plotly", "httpx2"}  # the report embeds one's script; the hub's client needs the other held
    for file in (ROOT / "sensor_sim").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module] if isinstance(node, ast.ImportFrom) else [one.name for one in node.names]
                )
                imported |= {name.partition(".")[0] for name in names}
    imported -= {*sys.stdlib_module_names, "sensor_sim", "distributed", "onnx", "onnxruntime"}  # the extras

    providers = packages_distributions()
    providers["cv2"] = ["opencv-python-headless"]  # TrackEval, for the tests, brings another build too
    used = {canonical(providers[name][0]) for name in imported}
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert used == set(map(canonical, declared))
