"""Running a model in torch: on a GPU, while it trains, and for the papers' networks."""

from collections.abc import Sequence

import torch

from core.learning.backends.device import Device
from core.learning.backends.interface import DecodedOutput, NetworkPart
from core.learning.backends.memory import is_out_of_memory
from core.nets.interface import Network
from core.nets.model import Model
from core.pose.arrays import Floats, Image

_BATCH_PIXELS, _GPU_BATCH_PIXELS = 1 << 19, 1 << 22


class TorchBackend:
    batched, threads = True, 1

    def __init__(self, model: Model, device: Device) -> None:
        self._model = model.to(device.kind, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        self._device = device
        self._pixels = _GPU_BATCH_PIXELS if device.large_batches else _BATCH_PIXELS
        self.description, self.offsets = device.description, model.offsets
        self.locates, self.fuses = model.locator is not None, model.fusion is not None

    def run(self, part: NetworkPart, images: Sequence[Image], heat: bool = False) -> list[DecodedOutput]:
        rows: list[DecodedOutput] = []
        while len(rows) < len(images):
            area = images[0].shape[0] * images[0].shape[1]
            batch = images[len(rows) : len(rows) + max(self._pixels // area, 1)]
            try:
                rows += self._batch(getattr(self._model, part), batch, heat)
            except (MemoryError, RuntimeError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self._pixels = len(batch) // 2 * area
        return rows

    @torch.inference_mode()
    def fuse(self, tracks: Floats) -> Floats:
        assert self._model.fusion is not None
        return self._model.fusion(torch.from_numpy(tracks).to(self._device.kind)).cpu().numpy()

    @torch.inference_mode()
    def _batch(self, network: Network, images: Sequence[Image], heat: bool) -> list[DecodedOutput]:
        output = self._device.run(network, images)
        columns = [*network.decode(output), *([network.heat(output)] if heat else [])]
        return list(zip(*(values.cpu().numpy() for values in columns), strict=True))
