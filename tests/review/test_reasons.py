"""The queue's reasons, against faults that are planted in true poses."""

import numpy as np
import pytest

from benchmarks.faults import PAIRS
from benchmarks.reasons import KINDS, planted
from core.review.motion import find_swaps
from core.synthetic.cow import Gait
from core.synthetic.walks import HEAD_PIXELS, trajectory


@pytest.fixture(scope="module")
def walk():
    return trajectory(Gait.random(np.random.default_rng(0)), np.arange(400) / 15).astype(np.float32)


def test_each_kind_of_fault_gets_the_right_reason(walk):
    rng = np.random.default_rng(0)
    counts = planted([walk + rng.normal(0, 0.02 * HEAD_PIXELS, walk.shape) for _ in range(12)], rng)
    shares = {kind: counts[kind]["right"] / counts[kind].total() for kind in KINDS}
    assert min(shares.values()) >= 0.75, shares


def test_a_weak_models_legs_that_stick_together_are_not_called_swapped(walk):
    rng, xy = np.random.default_rng(0), walk.copy()
    for left, right in PAIRS:
        stuck = (np.linalg.norm(walk[:, left] - walk[:, right], axis=1) < 0.5 * HEAD_PIXELS) | (rng.random(400) < 0.05)
        xy[stuck, left] = xy[stuck, right]
    xy += rng.normal(0, 0.06 * HEAD_PIXELS, xy.shape)
    assert find_swaps(xy, PAIRS, size=np.ptp(walk[0, :, 0])).mean() < 0.002
