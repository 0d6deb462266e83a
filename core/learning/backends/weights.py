"""Reading and writing weights. Only safetensors, which cannot run code."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from core.errors import TleapError, WeightsUnavailableError
from core.nets.model import Model
from core.pose.models import ModelCard

_FILE = "model.safetensors"


def load_pretrained(model: Model, folder: str | None) -> None:
    """Fill the backbones from a folder, or else from Hugging Face."""
    for pyramid in model.pyramids():
        repository = f"timm/{pyramid.source}"
        path = Path(folder) / _FILE if folder else _download(repository)
        try:
            pyramid.load_backbone(load_file(path))
        except (OSError, SafetensorError, KeyError, RuntimeError) as error:
            cause = f"it is not the {_FILE} of {repository}" if path.is_file() else "there is no such file"
            raise WeightsUnavailableError(f"{path}: {cause}.") from error


def load_model(card: ModelCard, path: Path) -> Model:
    try:
        weights = load_file(path)
        parts = {name.partition(".")[0] for name in weights}
        model = Model(card.settings, len(card.keypoints), "locator" in parts, "fusion" in parts, card.backbone)
        model.load_state_dict(weights)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise TleapError(f"{path}: the model's weights are missing or damaged.") from error
    return model


def with_added_keypoints(model: Model, card: ModelCard, keypoints: int) -> Model:
    """The model with untrained outputs for keypoints that were added since."""
    if keypoints == len(card.keypoints):
        return model
    larger, old = (
        Model(card.settings, keypoints, model.locator is not None, model.fusion is not None, card.backbone),
        model.state_dict(),
    )
    for name, value in larger.state_dict().items():
        if value.shape == old[name].shape:
            value.copy_(old[name])
        else:  # an output layer: one or more blocks, each with a row for every keypoint
            value.unflatten(0, (-1, keypoints))[:, : len(card.keypoints)] = old[name].unflatten(
                0, (-1, len(card.keypoints))
            )
    return larger


def save_model(model: Model, path: Path) -> None:
    save_file({name: value.cpu().contiguous() for name, value in model.state_dict().items()}, path)


def _download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, _FILE)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, _FILE))
    except Exception as error:  # the client raises errors of its own and of its HTTP library
        raise WeightsUnavailableError(f"The pretrained weights {repository} cannot be downloaded.") from error
