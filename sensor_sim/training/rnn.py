"""Training of the `rnn` policy, in rounds: the network reads footage through the emulator, then learns."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import nn

from sensor_sim.digest import digest_files
from sensor_sim.errors import InputError
from sensor_sim.files import atomic_file, refuse_to_overwrite
from sensor_sim.policies.rnn.storage import KIND, NETWORKS, load_network, network_from, weights_path
from sensor_sim.progress import progress_bar
from sensor_sim.scenes.contract import Source
from sensor_sim.training.footage import Footage, hold_out, load_footage
from sensor_sim.training.gain_lessons import GainLessons
from sensor_sim.training.paper_lessons import PaperLessons
from sensor_sim.weights import load_weights, save_weights

BATCH_SEGMENTS = 8
LEARNING_RATE = 0.006
WARM_UP_STEPS = 50
ROUND_STEPS = 100
CHECKPOINT_KIND = "rnn-checkpoint"


@dataclass(frozen=True)
class Recipe:
    steps: int = 2500
    keyframe_every: int | None = None
    """The length of a segment, each of which starts afresh. The default is the variant's."""
    start_from: str | None = None
    hold_out: bool = False
    """Keep a quarter of each source out of training, and score on it."""
    seed: int = 0
    variant: Literal["gains", "paper"] | None = None
    """The default is that of `start_from`, or else `gains`."""


def train_rnn(
    sources: Sequence[Source], recipe: Recipe, out: Path, show_progress: bool = False
) -> dict[str, Any]:
    """Write weights to `out` and return the details stored with them.

    A checkpoint is kept beside `out` until then, and the same call carries on from it to the same weights.
    """
    refuse_to_overwrite(out)
    learner, checkpoint = _Learner(recipe), out.with_name(f"{out.name}.checkpoint")
    details: dict[str, Any] = asdict(recipe) | {
        "variant": learner.variant,
        "data": [source.name for source in sources],
        "frames": [sum(clip.frame_count for clip in source.clips) for source in sources],
        "data_digest": digest_files(file for source in sources for file in source.files),
    }
    if checkpoint.exists():
        learner.restore(checkpoint, details)

    footage = load_footage(sources, learner.lessons.frame_pixels, show_progress)
    parts = [hold_out(clips) if recipe.hold_out else (clips, []) for clips in footage]
    with progress_bar("Training", recipe.steps, show_progress, done=learner.steps_done) as advance:
        while learner.steps_done < recipe.steps:
            learner.save(checkpoint, details)  # also at 0, to fail early if it cannot be written
            advance(learner.round([clip for kept, _ in parts for clip in kept]))

    held = [clip for _, held in parts for clip in held if len(clip) > 1]
    details["held_out"] = learner.lessons.score(learner.network, held) if held else {}
    save_weights(out, KIND, learner.weights(), details)
    checkpoint.unlink(missing_ok=True)
    return details


class _Learner:
    """The network and its optimizer."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.steps_done = recipe, 0
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(recipe.seed)
            if recipe.start_from:
                self._adopt(load_network(weights_path(recipe.start_from)))
            else:
                self._adopt(NETWORKS[recipe.variant or "gains"]())
        self.variant = next(name for name, kind in NETWORKS.items() if isinstance(self.network, kind))
        if recipe.variant not in (None, self.variant):
            raise InputError(f"'{recipe.start_from}' is of the variant {self.variant}, not {recipe.variant}.")
        self.lessons = PaperLessons() if self.variant == "paper" else GainLessons()

    def _adopt(self, network: nn.Module) -> None:
        self.network = network
        self.optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)

    def round(self, clips: Sequence[Footage]) -> int:
        """Practise on new segments, and learn from those alone. Returns the steps taken."""
        recipe, lessons, first = self.recipe, self.lessons, self.steps_done
        rng, steps = np.random.default_rng([recipe.seed, first]), min(ROUND_STEPS, recipe.steps - first)
        length = recipe.keyframe_every or lessons.segment_frames
        count = math.ceil(lessons.segments_a_round * steps / ROUND_STEPS)
        segments = [lessons.practise(self.network, clips, length, rng) for _ in range(count)]
        inputs, targets = (torch.stack(part, dim=1) for part in zip(*segments, strict=True))
        for step in range(first, first + steps):
            schedule = min(1, (step + 1) / WARM_UP_STEPS) * (1 - step / recipe.steps)
            self.optimizer.param_groups[0]["lr"] = LEARNING_RATE * schedule
            self.optimizer.zero_grad()
            batch = rng.permutation(count)[:BATCH_SEGMENTS]
            lessons.loss(self.network, inputs[:, batch], targets[:, batch]).backward()
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self.optimizer.step()
        self.steps_done += steps
        return steps

    def weights(self) -> dict[str, np.ndarray]:
        return {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}

    def save(self, path: Path, details: dict[str, Any]) -> None:
        moments = {
            f"{index}/{name}": tensor.numpy()
            for index, state in self.optimizer.state_dict()["state"].items()
            for name, tensor in state.items()
        }
        with atomic_file(path) as staging:
            progress = {"steps_done": self.steps_done}
            save_weights(staging, CHECKPOINT_KIND, self.weights() | moments, details | progress)

    def restore(self, path: Path, details: dict[str, Any]) -> None:
        tensors, saved = load_weights(path, CHECKPOINT_KIND)
        if changed := [key for key, value in details.items() if saved.get(key) != value]:
            raise InputError(
                f"{path} is from a training with other {', '.join(changed)}. "
                "Repeat that command to resume, or remove the file to start again."
            )
        weights = {key: value for key, value in tensors.items() if "/" not in key}
        self._adopt(network_from(weights, self.variant, path))
        optimizer_state = self.optimizer.state_dict()
        for key, value in tensors.items():
            if "/" in key:
                index, name = key.split("/")
                optimizer_state["state"].setdefault(int(index), {})[name] = torch.tensor(value)
        self.optimizer.load_state_dict(optimizer_state)
        self.steps_done = saved["steps_done"]
