"""Kernels' cache, plug-ins' modules, folder names and failed writes."""

import errno
import importlib
import os
import subprocess
import sys

import pytest

from sensor_sim.cli.exits import orderly_exit
from sensor_sim.cli.options import new_folder
from sensor_sim.errors import InputError
from sensor_sim.execution.keys import without_prose
from sensor_sim.files import atomic_file, atomic_folder
from sensor_sim.plugins import construct
from sensor_sim.policies.registry import policy_class


def python(code, folder, **env):
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=folder, env=os.environ | env, text=True).split()


def test_a_kernel_is_compiled_again_when_another_files_kernel_or_constant_changes(tmp_path):
    (package := tmp_path / "physics").mkdir()
    head = "from sensor_sim.jit import kernel\n"
    (package / "__init__.py").touch()
    (package / "outer.py").write_text(
        f"{head}from physics.inner import inner\nfrom physics.gain import GAIN\n"
        "@kernel()\ndef outer(): return GAIN * inner()"
    )
    code = "from physics.outer import outer; print(outer(), len(outer.stats.cache_hits))"
    for value, gain, expected in (1, 1, "1 0"), (1, 1, "1 1"), (2, 1, "2 0"), (2, 3, "6 0"):
        (package / "inner.py").write_text(f"{head}@kernel()\ndef inner(): return {value}")
        (package / "gain.py").write_text(f"GAIN = {gain}")
        assert python(code, tmp_path) == expected.split()


def test_kernels_give_the_same_answers_without_the_compiler(tmp_path):
    code = """
import numpy as np
import sensor_sim.simulation.simulate
from sensor_sim.policies.pvm.model import Pvm
from sensor_sim.policies.pvm.wiring import Geometry
model = Pvm.untrained(Geometry(), rng := np.random.default_rng(0))
print(*(abs(model.see(rng.random(model.view_shape), 0.1)).mean() for _ in range(3)))
"""
    compiled, plain = ([*map(float, python(code, tmp_path, NUMBA_DISABLE_JIT=off))] for off in "01")
    assert plain == pytest.approx(compiled, rel=1e-5)


@pytest.mark.parametrize("user_first", [True, False])
def test_a_plugin_is_the_class_that_the_user_imports(tmp_path, monkeypatch, user_first):
    name = f"mine_{user_first}"
    file = tmp_path / f"{name}.py"
    file.write_text("import sensor_sim\nclass Mine(sensor_sim.Policy):\n    def plan(self, view): ...")
    monkeypatch.syspath_prepend(tmp_path)
    theirs = importlib.import_module(name).Mine if user_first else None
    assert policy_class(f"{file}:Mine") is (theirs or importlib.import_module(name).Mine)


def test_a_plugin_does_not_replace_another_module_of_its_name(tmp_path):
    file = tmp_path / "colorsys.py"
    file.write_text("import sensor_sim\nclass Mine(sensor_sim.Policy):\n    def plan(self, view): ...")
    assert policy_class(f"{file}:Mine").__name__ == "Mine"
    assert hasattr(importlib.import_module("colorsys"), "rgb_to_hls")


def test_a_plugins_annotations_may_name_what_only_type_checkers_import(tmp_path):
    file = tmp_path / "deferred.py"
    file.write_text(
        "import sensor_sim\nclass Mine(sensor_sim.Policy):\n    def plan(self, view): ...\n"
        "    def __init__(self, floor: Unimported = 0): self.floor = floor"
    )
    mine = policy_class(f"{file}:Mine")
    assert construct("policy.options", mine, options={"floor": 2}).floor == 2
    with pytest.raises(InputError, match=r"policy\.options: .*'flor'"):
        construct("policy.options", mine, options={"flor": 2})


def test_prose_is_no_part_of_a_cache_key():
    code = 'def f(x):\n    """Doc."""\n    if x < 0:  # why\n        raise ValueError("Low.")\n    return "a"'
    reworded = code.replace('    """Doc."""\n', "").replace("why", "because").replace("Low", "Too low")
    assert without_prose(code.encode()) == without_prose(reworded.encode())
    for old, new in ('"a"', '"b"'), ("<", "<="), ("ValueError", "KeyError"):
        assert without_prose(code.encode()) != without_prose(code.replace(old, new).encode())


def test_runs_of_the_same_second_pick_different_folders():
    assert len({new_folder("run") for _ in range(20)}) == 20


@pytest.mark.parametrize("atomic", [atomic_file, atomic_folder])
def test_a_failed_write_names_its_path(tmp_path, atomic):
    with pytest.raises(OSError, match=r"No space.*/result'"), atomic(tmp_path / "result"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not any(tmp_path.iterdir())


def test_a_name_that_is_not_utf_8_ends_in_a_message(capsys):
    with pytest.raises(SystemExit, match="2"), orderly_exit():
        os.fsdecode(b"caf\xe9.mp4").encode()
    assert r"'caf\xe9.mp4' is not UTF-8" in capsys.readouterr().err
