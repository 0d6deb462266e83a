"""Making a new model ready for OpenVINO: its graphs, and its ranges for 8-bit integers.

A failure here only makes predicting slower. It must never cost anyone their model.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from core.errors import describe
from core.learning.data.preprocessing import centroid_crop
from core.learning.data.samples import Samples
from core.learning.inference.following import crop_sizes
from core.learning.inference.loading import can_compile
from core.learning.training.trainer import Trainer
from core.nets.model import Model
from core.pose.models import Ranges
from core.project.snapshot import Snapshot

_CALIBRATION_CROPS, _CALIBRATION_FRAMES = 48, 16


class Int8Preparation:
    def __init__(self, trainer: Trainer, snapshot: Snapshot, warn: Callable[[str], None]) -> None:
        self._trainer, self._snapshot, self._warn = trainer, snapshot, warn
        self._works = can_compile(trainer.plan.settings)

    def export_graphs(self) -> None:
        """Now, while torch is loaded, so that predicting need not load it."""
        trainer, shapes = self._trainer, {(m.info.height, m.info.width) for m in self._snapshot.media.values()}
        if self._works:
            wholes = sorted({centroid_crop(shape, trainer.config).size for shape in shapes})[:2]
            with self._guarded():
                from core.learning.backends.graph_cache import prepare

                keypoints, video = len(self._snapshot.skeleton), trainer.recipe_inputs.video
                prepare(keypoints, trainer.model.backbone, crop_sizes(trainer.config), wholes, video)

    def ranges(self, model: Model, samples: Samples) -> Ranges:
        if self._works and model.locator:
            batches, inputs = self._trainer.batches(samples), self._trainer.recipe_inputs
            with self._guarded():
                from core.learning.backends.quantization import calibrate_int8

                crops = batches.crops(_CALIBRATION_CROPS, model.pose.recipe(inputs).augmentation)
                frames = batches.frames(_CALIBRATION_FRAMES, model.locator.recipe(inputs).augmentation)
                return calibrate_int8(model, self._trainer.device, crops, frames.images)
        return {}

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            logging.getLogger(__name__).debug("The model cannot be compiled", exc_info=True)
            self._warn(f"Predicting will be slower, since OpenVINO failed: {describe(error)[:200]}")
            self._works = False
