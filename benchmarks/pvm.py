"""Closed-loop PVM training against the matrix work alone of a batched PyTorch version."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import skimage.data
import torch
from timing import seconds

from sensor_sim.policies.pvm.model import PAPER_RATE, Pvm
from sensor_sim.policies.pvm.saccades import SaccadeRule, watch
from sensor_sim.policies.pvm.wiring import VARIANTS, wire

FRAMES = 1000
REPEATS = 5
CORES = os.cpu_count() or 1


def best_rate_hz(work, frames=FRAMES):
    work()  # compiles, and warms the caches
    return frames / seconds(work, best_of=REPEATS)


def torch_matrix_work(geometry):
    """Forward, back through the output layer and both updates, a batch for each signal size.

    It leaves out gathering inputs, features, biases, activations and saccades, all of which ours includes.
    Each batch has its units' mean input width, so that it does no work on padding.
    """
    hidden, units, batches = geometry.hidden, wire(geometry), []
    for signals, count in Counter(unit.signal_size(hidden) for unit in units).items():
        inputs = (
            sum(unit.input_size(hidden) for unit in units if unit.signal_size(hidden) == signals) // count
        )
        shapes = (hidden, inputs), (signals, hidden), (1, inputs), (1, signals)
        batches.append([torch.rand(count, *shape) for shape in shapes])

    @torch.inference_mode()
    def work():
        for _ in range(FRAMES):
            for hidden_weights, output_weights, x, miss in batches:
                active = torch.bmm(x, hidden_weights.mT)
                torch.bmm(active, output_weights.mT)
                back = torch.bmm(miss, output_weights)
                output_weights.baddbmm_(miss.mT, active, alpha=-1e-9)
                hidden_weights.baddbmm_(back.mT, x, alpha=-1e-9)

    return work


def main():
    photo = skimage.data.astronaut()
    video = np.stack([photo[50:149, pan : pan + 176] for pan in np.arange(FRAMES) % 300])
    rng, rule, rates = np.random.default_rng(0), SaccadeRule(), {}
    models = {name: Pvm.untrained(geometry, rng) for name, geometry in VARIANTS.items()}
    for name, model in models.items():
        rates[name] = best_rate_hz(lambda model=model: watch(model, video, rule, rng, PAPER_RATE))
        print(f"closed-loop training, {name}, 1 thread: {rates[name]:,.0f} frames/s")
    for threads in sorted({1, CORES}):
        torch.set_num_threads(threads)
        rival = best_rate_hz(torch_matrix_work(VARIANTS["base"]))
        print(f"PyTorch matrix work, base, {threads} thread(s): {rival:,.0f} frames/s", end="; ")
        print(f"ours on 1 thread is {rates['base'] / rival:.1f}x")

    copies = [models["base"].copy() for _ in range(CORES)]
    for threads in sorted({1, CORES}):
        with ThreadPoolExecutor(threads) as pool:
            rate = best_rate_hz(
                lambda pool=pool: list(
                    pool.map(lambda m: watch(m, video, rule, np.random.default_rng(0)), copies)
                ),
                FRAMES * CORES,
            )
        print(f"trials, base, {threads} thread(s): {rate:,.0f} frames/s")


if __name__ == "__main__":
    main()
