"""Making a stored model ready to predict, in the way that is fastest on this machine."""

import logging
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from safetensors.numpy import load

from core.learning.backends.interface import Backend
from core.learning.hardware import may_have_gpu
from core.learning.inference.top_down import TopDownPredictor
from core.pose.models import ModelCard, TrainSettings
from core.pose.networks import DEFAULT_NETWORK


def can_compile(settings: TrainSettings) -> bool:
    """OpenVINO is installed on x86 only."""
    return settings.model == DEFAULT_NETWORK and find_spec("openvino") is not None


def load_predictor(card: ModelCard, weights: Path) -> TopDownPredictor:
    """On a machine without a GPU, the default model is opened without loading torch."""
    return TopDownPredictor(_backend(card, weights), card.framing, card.label_offset, card.outputs)


def _backend(card: ModelCard, weights: Path) -> Backend:
    if can_compile(card.settings) and not (may_have_gpu() and _torch_has_gpu()):
        try:
            return load_openvino(card, weights)
        except Exception:  # torch names damaged weights, and can stand in where its own export fails
            logging.getLogger(__name__).debug("The model cannot be compiled", exc_info=True)

    from core.learning.backends.device import choose_device
    from core.learning.backends.torch_backend import TorchBackend
    from core.learning.backends.weights import load_model

    return TorchBackend(load_model(card, weights), choose_device(), graphs=True)


def load_openvino(card: ModelCard, weights: Path, exact: bool = False) -> Backend:
    from core.learning.backends.openvino_backend import OpenVinoBackend

    backend = OpenVinoBackend(load(weights.read_bytes()), card.output_count, card.backbone, card.ranges, exact)
    backend.run("pose", [np.zeros((*card.framing.crop[::-1], 3), np.uint8)])  # so that it fails here, if at all
    return backend


def _torch_has_gpu() -> bool:
    from core.learning.backends.device import choose_device

    return choose_device().kind != "cpu"
