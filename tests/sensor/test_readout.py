import numpy as np
import pytest
import simpy
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor_sim import InputError, PatchGrid, load_scenario
from sensor_sim.sensor.architectures import architecture_of
from sensor_sim.sensor.link import packetize
from sensor_sim.sensor.plan import Plan
from sensor_sim.sensor.readout import Readout
from tests.rig import Scripted, counts, grey, play


def per_patch_reference(convert_s, send_s, sizes, capacity):
    """Two processes and a SimPy container, with an event for every patch."""
    env = simpy.Environment()
    room, queue, sent, stalls = simpy.Container(env, capacity, capacity), simpy.Store(env), [], []

    def convert():
        for patch, size in enumerate(sizes):
            yield env.timeout(convert_s[patch])
            ready = env.now
            yield room.get(size)
            stalls.append(env.now - ready)
            queue.put(patch)

    def send():
        for _ in sizes:
            patch = yield queue.get()
            yield env.timeout(send_s[patch])
            room.put(sizes[patch])
            sent.append(patch)

    env.process(convert())
    env.run(env.process(send()))
    assert sent == list(range(len(sizes)))
    return env.now, sum(stalls)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    by_row=st.booleans(),
    capacity=st.integers(320, 3000),
    lane_rate=st.sampled_from([2e7, 1e8, 1e9]),
)
def test_the_fifo_recurrence_agrees_with_per_patch_events(seed, by_row, capacity, lane_rate):
    preset = "column-parallel" if by_row else "stacked-patch"
    sensor = load_scenario(
        {"sensor": {"preset": preset, "fifo.capacity": capacity, "link.lane_rate": lane_rate}}
    ).sensor
    grid = PatchGrid(70, 150, 16, "bayer", by_row)
    plan = np.random.default_rng(seed).choice(np.uint8([0, 1, 1, 2, 3]), grid.shape)
    samples = grid.samples(plan)
    scan = architecture_of(sensor).scan(grid, plan, samples)
    packets = packetize(sensor.link, 10, plan, samples, scan.lines)
    units = np.array([scan.time_s[plan > 0], packets.time_s, packets.payload_bytes])
    if by_row:
        rows = [units[:, np.nonzero(plan)[0] == row].sum(axis=1) for row in np.flatnonzero(plan.any(axis=1))]
        units = np.array([row / n for row, n in zip(rows, scan.lines, strict=True) for _ in range(n)]).T
    end_s, stall_s = per_patch_reference(units[0], units[1], np.ceil(units[2]), capacity)
    transfer = Readout(architecture_of(sensor), grid).transfer(Plan(plan))
    assert transfer.sent_ps == pytest.approx(end_s * 1e12, abs=100)
    assert transfer.stall_ps == pytest.approx(stall_s * 1e12, abs=100)


def test_a_row_longer_than_the_word_count_is_split_into_packets():
    grid = PatchGrid(16, 3840, 16)
    plan = grid.uniform(1)
    packets = packetize(load_scenario().sensor.link, 10, plan, grid.samples(plan))
    assert packets.payload_bytes.sum() == 76800
    assert packets.overhead_bytes.sum() == 4 + 2 * 6 + 2 * 4


def test_a_fifo_smaller_than_a_patch_is_refused():
    sensor = load_scenario({"sensor.fifo.capacity": "100 B"}).sensor
    with pytest.raises(InputError, match=r"sensor\.fifo\.capacity.*320 B"):
        Readout(architecture_of(sensor), PatchGrid(32, 32, 16))


@pytest.mark.parametrize("preset", ["stacked-patch", "column-parallel"])
@pytest.mark.parametrize(("binning", "conversions"), [("charge", 64), ("voltage", 64), ("digital", 1024)])
def test_only_digital_binning_converts_every_pixel(preset, binning, conversions):
    settings = {"sensor.preset": preset, "sensor.roic.binning": binning}
    found = counts(play(grey(1), settings, Scripted(np.full((2, 2), 4)))[1])
    assert (found["adc.conversions"], found["roic.pixel_reads"]) == (conversions, 1024)
    assert found["link.payload"] == 64 * 10 / 8


def test_the_patches_under_a_box_stop_at_its_edges_and_at_the_arrays():
    grid = PatchGrid(64, 64, 16)
    assert grid.under([16, 0, 16, 17]) == (slice(0, 2), slice(1, 2))
    assert grid.under([16, 0, 16, 17], margin_px=1) == (slice(0, 2), slice(0, 3))
    assert grid.uniform(1)[grid.under([-50, -50, 20, 20])].size == 0
