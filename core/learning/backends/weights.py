"""Reading and writing weights. Only safetensors, which cannot run code."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from core.errors import TleapError, WeightsUnavailableError, describe
from core.nets.model import Model
from core.pose.models import BACKBONES, LARGE_BACKBONE, SMALL_BACKBONE, ModelCard

_FILE = "model.safetensors"


def backbones_in(folder: Path) -> dict[str, Path]:
    """The pretrained weights in a folder or one level below it, smallest backbone first. They are told by content."""
    found: dict[str, Path] = {}
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("*/*.safetensors")]):
        with suppress(OSError, SafetensorError), safe_open(path, "pt") as file:
            if "layer3.1.conv2.weight" in (names := file.keys()):
                found.setdefault(LARGE_BACKBONE if "layer3.1.conv3.weight" in names else SMALL_BACKBONE, path)
    return {name: found[name] for name in BACKBONES if name in found}


def load_pretrained(model: Model, folder: str | None, warn: Callable[[str], None]) -> None:
    """Fill the backbones from a folder, or else from Hugging Face."""
    given = backbones_in(Path(folder)) if folder else {}
    for pyramid in model.pyramids():
        repository = f"timm/{BACKBONES[pyramid.name]}"
        path = given.get(pyramid.name) if folder else _download(repository)
        if path is None and pyramid.name == model.backbone:
            raise WeightsUnavailableError(f"{Path(folder or '') / _FILE}: the {_FILE} of {repository} is not there.")
        try:
            if path is None:  # the centroid detector is always a ResNet-18, whose first layer is like a ResNet-50's
                pyramid.load_stem(load_file(given[model.backbone]))
                warn(f"{folder} lacks the weights of {repository}, so finding the animal is learnt from scratch.")
            else:
                pyramid.load_backbone(load_file(path))
        except (OSError, SafetensorError, KeyError, RuntimeError) as error:
            raise WeightsUnavailableError(f"{path}: it is not the {_FILE} of {repository}.") from error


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
        cause = describe(error.__cause__ or error).partition("\n")[0][:300]  # it wraps what really went wrong
        raise WeightsUnavailableError(f"The pretrained weights {repository} cannot be downloaded: {cause}") from error
