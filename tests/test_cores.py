import numpy as np
import pytest

from sensor_sim.cores import in_bands, side_by_side


@pytest.mark.parametrize("pixels", [0, 200_000, 10**7])
@pytest.mark.parametrize("rows", [1, 5, 68])
def test_bands_cover_each_row_once(rows, pixels):
    visits = np.zeros(rows, int)
    in_bands(lambda start, stop: np.add.at(visits, slice(start, stop), 1), rows, pixels)
    assert visits.tolist() == [1] * rows


def test_jobs_answer_in_order_and_their_errors_reach_the_caller():
    assert side_by_side([lambda n=n: n for n in range(9)], 10**7) == list(range(9))
    with pytest.raises(ZeroDivisionError):
        side_by_side([lambda: sum(range(10**5)), lambda: 1 / 0], 10**7)
