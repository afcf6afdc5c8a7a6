from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from sensor_sim.cli import groups, reproduce_papers
from sensor_sim.digest import digest_files
from sensor_sim.errors import InputError
from sensor_sim.papers import preparation
from sensor_sim.papers.claims import fovea_findings
from sensor_sim.papers.definition import EXPERIMENTS, Experiment, Folds, load_experiment
from sensor_sim.papers.experiment import Options, is_finished, run_experiment
from sensor_sim.papers.results import decide, read_results
from sensor_sim.scenario.load import load_scenario
from sensor_sim.scenario.source import SourceSettings
from sensor_sim.weights import load_weights
from tests.consumers.tiny_models import save_tiny

CONSUMER = """
from sensor_sim.consumers.contract import Consumer, Output

class Brightest(Consumer):
    task = "classification"

    def macs(self, frame):
        return 0

    def infer(self, frames):
        sums = [frame.image.sum(axis=(0, 1)) for frame in frames]
        return [Output(class_id=int(rgb.argmax()) if rgb.any() else 3) for rgb in sums]
"""

EXPERIMENT = """
title: Squares <script>
folder: davis
scenario:
  source: {split: train}
  sensor: {color: rgb, noise: false, patch: 8, adc: {bits: 8}}
  consumer: {name: "brightest.py:Brightest", fill: black}
budgets: [0.05, 0.1, 0.5]
metrics: [top1]
arms:
  oracle: {label: "=Oracle", set: {policy.name: oracle}}
  random: {label: Random, set: {policy.name: random}}
quick_frames: 1
claims:
  - says: The oracle loses nothing.
    test: {arm: oracle, against: full, budget: 0.05, metric: top1, above: -0.01}
  - says: Random beats the oracle.
    test: {arm: random, against: oracle, budget: 0.05, metric: top1, above: 0}
differs: [Everything.]
"""


@pytest.fixture
def davis(tmp_path):
    """Clips of one red, green or blue patch on black, which is their class. No validation clip is blue."""
    root, rows = tmp_path / "data" / "davis", ["sequence,category"]
    splits = {"train": range(6), "val": range(6, 8)}
    for clip in range(8):
        mask = np.zeros((48, 64), np.uint8)
        mask[8:16, 8 * clip : 8 * clip + 8] = 255
        for frame in range(4):
            for kind, name, pixels in (
                ("JPEGImages", f"{frame}.png", mask[..., None] * np.eye(3, dtype=np.uint8)[clip % 3]),
                ("Annotations", f"{frame}.png", mask),
            ):
                (root / kind / "480p" / f"c{clip}").mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels).save(root / kind / "480p" / f"c{clip}" / name)
        rows.append(f"c{clip},{('human', 'animal', 'vehicle')[clip % 3]}")
    (root / "categories.csv").write_text("\n".join(rows))
    (root / "ImageSets" / "480p").mkdir(parents=True)
    for split, clips in splits.items():
        (root / "ImageSets" / "480p" / f"{split}.txt").write_text("\n".join(f"c{clip}" for clip in clips))
    return root


@pytest.fixture
def squares(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "brightest.py").write_text(CONSUMER)
    (tmp_path / "squares.yaml").write_text(EXPERIMENT)
    return tmp_path / "squares.yaml"


def reproduce(*arguments):
    return CliRunner().invoke(groups.app, ["reproduce", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_arm_of_a_shipped_experiment_is_a_valid_scenario(name, small):
    experiment = load_experiment(name, small)
    assert name in reproduce_papers._EXPERIMENTS
    assert Experiment.model_validate_json(experiment.model_dump_json()) == experiment  # or it never resumes
    for arm in experiment.arms.values():
        assert load_scenario(experiment.scenario, arm.set).consumer.name
        assert load_scenario(experiment.rehearsal().scenario, arm.set).source.frames <= 10


@pytest.mark.parametrize(
    ("low", "high", "above", "below", "verdict"),
    [
        (0.81, 0.9, 0.8, None, "held"),
        (0.79, 0.9, 0.8, None, "undecided"),
        (0.7, 0.79, 0.8, None, "did not hold"),
        (0, 0, 0, None, "did not hold"),
        (-0.2, -0.1, None, 0, "held"),
        (-0.2, 0.1, None, 0, "undecided"),
        (0.1, 0.2, None, 0, "did not hold"),
        (None, None, 0, None, "undecided"),
    ],
)
def test_only_a_whole_interval_decides(low, high, above, below, verdict):
    assert decide(low, high, above, below) == verdict


def test_an_experiment_runs_from_its_file_to_the_page(davis, squares, tmp_path):
    out = tmp_path / "out"
    printed = reproduce("video", davis.parent, "--file", squares, "--out", out, "--workers", 1).output
    results = read_results(out / "video")
    assert [results.standing(claim.test) for claim in results.experiment.claims] == ["held", "did not hold"]
    assert "6 clips, 24 frames" in printed

    table = pd.read_csv(out / "video" / "numbers.csv").query("metric == 'top1' and against.isna()")
    oracle = table[table.arm == "oracle"].set_index("budget")
    assert oracle.value.to_dict() == {0.05: 1, 0.1: 1, 0.5: 1, 1: 1}
    # 5% buys two of the 48 patches, so little but the keyframe, one frame in four, is right at random.
    assert 0.25 <= table.set_index(["arm", "budget"]).value["random", 0.05] < 0.4
    assert oracle.sensed_fraction[0.05] == pytest.approx((48 + 3 * 2) / (4 * 48))

    page = (out / "papers.html").read_text()
    assert "1 held, 1 did not hold" in page
    assert "Squares &lt;script&gt;" in page
    assert page.index('<a href="#section-1">Random beats the oracle.</a>') < page.index("<table>")
    (out / "papers.html").unlink()
    reproduce("page", out)
    assert "1 held, 1 did not hold" in (out / "papers.html").read_text()
    with pytest.raises(InputError, match="already exists"):
        reproduce("video", davis, "--file", squares, "--out", out)


def test_parts_are_scored_together(davis, squares, tmp_path):
    parts = "[{source.clips: [c0], source.skip: 3}, {source.clips: [c1]}]"
    squares.write_text(EXPERIMENT + f"small: {{parts: {parts}, without: [random], budgets: [0.05]}}")
    results = run_experiment(
        load_experiment(squares, small=True), davis, tmp_path / "out", Options(workers=1)
    )
    assert "2 clips, 5 frames" in results.data
    assert [claim.says for claim in results.experiment.claims] == ["The oracle loses nothing."]
    assert results.readouts[0].sensed_fraction == pytest.approx((2 * 48 + 3 * 2) / (5 * 48))


def test_a_rehearsal_decides_nothing_and_is_never_resumed_as_the_real_run(davis, squares, tmp_path):
    experiment, out, quick = load_experiment(squares), tmp_path / "out", Options(quick=True, workers=1)
    assert not is_finished(experiment, out, quick)
    results = run_experiment(experiment, davis, out, quick)
    assert {results.standing(claim.test) for claim in results.experiment.claims} == {"undecided"}
    assert is_finished(experiment, out, quick)
    for other in (Options(), Options(quick=True, overrides=["seed=1"])):
        with pytest.raises(InputError, match="another size or with other settings"):
            is_finished(experiment, out, other)


def test_a_claim_on_an_unknown_arm_is_refused_before_any_work(squares):
    squares.write_text(EXPERIMENT.replace("against: oracle", "against: orcale"))
    with pytest.raises(InputError, match="Did you mean 'oracle'"):
        load_experiment(squares)


def test_attention_scores_the_rivals_from_the_labels(davis, tmp_path):
    options = Options(overrides=["sensor.patch=8"])
    results = run_experiment(load_experiment("attention"), davis, tmp_path / "out", options)
    aurocs = {number.arm: number.value for number in results.numbers if number.against is None}
    assert aurocs["first_mask"] == 1
    # Of the other 47 patches, 24 and 8 are further out than the two marked ones, and 3 tie with each.
    assert aurocs["centre"] == pytest.approx((24 + 8 + 3) / 2 / 47)


def test_no_fold_is_trained_on_its_own_clips(davis, tmp_path, monkeypatch):
    save_tiny("vit", tmp_path / "vit")
    fit_head, fitted_frames = preparation.fit_head, []
    monkeypatch.setattr(preparation, "fit_head", lambda *a: fitted_frames.append(len(a[0])) or fit_head(*a))
    monkeypatch.setattr(preparation, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    monkeypatch.setattr(preparation.torch, "set_num_threads", lambda _: None)
    scenario = load_scenario({"source.path": davis, "consumer.model": tmp_path / "vit"})
    folds, _ = preparation.train_folds(scenario, Folds(count=2, rnn_steps=1), tmp_path, 1, progress=False)

    assert [fold.clips for fold in folds] == [("c6", "c7"), ("c0", "c1", "c2"), ("c3", "c4", "c5")]
    assert fitted_frames == [6 * 4, 5 * 4, 5 * 4]
    assert folds[0].rnn is None
    for fold, others in zip(folds[1:], folds[:0:-1], strict=True):
        source = preparation.open_source(SourceSettings(path=davis, split="train", clips=others.clips))
        assert load_weights(fold.rnn, "rnn")[1]["data_digest"] == digest_files(source.files)


def test_without_a_train_split_the_last_third_is_tuned_on(tmp_path):
    for index in range(9):
        Image.new("RGB", (8, 8)).save(tmp_path / f"{index}.png")
    reported, training = preparation.split_stills(SourceSettings(path=tmp_path, kind="stills", frames=800))
    assert reported.frames == 6
    assert [clip.name[0] for clip in training.clips] == ["6", "7", "8"]


def test_the_fovea_claims_follow_from_the_summary():
    def bits(mean):
        return {"mean": mean, "low": mean - 0.1, "high": mean + 0.1}

    leads = {"foveated - base": 1, "foveated - uhr": -1, "uhr - base": 2, "foveated - random-walk": 0}
    paper = {"differences_bits": {k: bits(v) for k, v in leads.items()}}
    paper["entropy_bits"] = {"base": bits(10), "uhr": bits(12)}
    # With 100 trials each standard deviation is 0.1 * 10 / 1.98, so the models are further apart than both.
    findings = fovea_findings({"trials": 100, "conditions": {"paper": paper}})
    assert [f.standing for f in findings] == ["held", "did not hold", "did not hold", None, None, "undecided"]
