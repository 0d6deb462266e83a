from types import SimpleNamespace

import numpy as np
import pytest

from core.learning.data import prefetch
from core.learning.data.batches import Batch
from core.learning.data.prefetch import Prefetcher


class Numbered:
    """Each batch is filled with its own number, which its targets repeat."""

    offset, drawn = SimpleNamespace(xy=np.zeros(2)), 0

    def new_seed(self):
        self.drawn += 1
        return self.drawn

    def independent(self, seed, _):
        return SimpleNamespace(drawn=seed)


def draw(source, size, _):
    return Batch(np.full((size, 8, 8, 3), source.drawn, np.uint8), source.drawn, None)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("system", [prefetch.sys.platform, "win32"])
def test_batches_come_in_order_with_their_own_pictures_also_after_halving(monkeypatch, system):
    monkeypatch.setattr(prefetch, "sys", SimpleNamespace(platform=system))
    prefetcher, numbers = Prefetcher(Numbered(), draw, 4, loaders=2), []
    for step in range(40):
        if step == 20:
            prefetcher.halve()
        images, number, _ = prefetcher.next(None)
        assert len(images) == (4 if step < 20 else 2) and (images == number).all()
        numbers.append(number)
    prefetcher.close()
    assert numbers[:20] == list(range(20)) and numbers == sorted(set(numbers))
