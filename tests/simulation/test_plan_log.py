import io

import numpy as np

from sensor_sim.execution.packing import pack, unpack
from sensor_sim.simulation.plans import PlanLog


def test_a_frame_keeps_the_finest_of_its_reads_and_an_unread_one_nothing():
    plans = PlanLog.empty(3, (1, 5))
    plans.add(0, np.uint8([[0, 0, 4, 4, 1]]))
    plans.add(0, np.uint8([[0, 2, 0, 2, 8]]))
    plans.add(2, np.uint8([[1, 1, 1, 1, 1]]))
    expected = [[[0, 2, 4, 2, 1]], [[0, 0, 0, 0, 0]], [[1, 1, 1, 1, 1]]]
    assert plans.to_array().tolist() == unpack(pack(plans)).to_array().tolist() == expected


def test_plans_are_written_as_numpy_writes_them():
    factors = np.random.default_rng(0).integers(0, 9, (7, 3, 4), np.uint8)
    plans, ours, numpys = PlanLog.empty(7, (3, 4)), io.BytesIO(), io.BytesIO()
    for frame, plan in enumerate(factors):
        plans.add(frame, plan)
    plans.write_npy(ours)
    np.save(numpys, factors)
    assert ours.getvalue() == numpys.getvalue()


def test_full_readout_of_1080p_is_kept_in_a_hundredth_of_its_size():
    plans = PlanLog.empty(50, (68, 120))
    for frame in range(50):
        plans.add(frame, np.ones((68, 120), np.uint8))
    assert len(plans.packed) < plans.to_array().nbytes / 100
