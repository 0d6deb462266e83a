"""Reading and writing weights. Only safetensors, which cannot run code."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from core.errors import TleapError, WeightsUnavailableError
from core.learning.downloads import ENCODER_REPOSITORY, PUBLISHED_FILE, download
from core.nets.encoder import Encoder
from core.nets.model import Model
from core.pose.models import BACKBONES, LARGE_BACKBONE, SMALL_BACKBONE, ModelCard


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
        path = given.get(pyramid.name) if folder else download(repository)
        if path is None and pyramid.name == model.backbone:
            raise WeightsUnavailableError(
                f"{Path(folder or '') / PUBLISHED_FILE}: the {PUBLISHED_FILE} of {repository} is not there."
            )
        try:
            if path is None:  # the centroid detector is always a ResNet-18, whose first layer is like a ResNet-50's
                pyramid.load_stem(load_file(given[model.backbone]))
                warn(f"{folder} lacks the weights of {repository}, so finding the animal is learnt from scratch.")
            else:
                pyramid.load_backbone(load_file(path))
        except (OSError, SafetensorError, KeyError, RuntimeError) as error:
            raise WeightsUnavailableError(f"{path}: it is not the {PUBLISHED_FILE} of {repository}.") from error


def load_encoders(encoders: Sequence[Encoder]) -> None:
    if encoders:
        path = download(ENCODER_REPOSITORY)
        try:
            weights = load_file(path)
            for encoder in encoders:
                encoder.load(weights)
        except (OSError, SafetensorError, KeyError) as error:
            raise WeightsUnavailableError(f"{path}: it is not the {PUBLISHED_FILE} of {ENCODER_REPOSITORY}.") from error


def load_model(card: ModelCard, path: Path) -> Model:
    try:
        weights = load_file(path)
        parts = {name.partition(".")[0] for name in weights}
        model = Model(card.settings, card.output_count, "locator" in parts, "fusion" in parts, card.backbone)
        model.load_state_dict(weights)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise TleapError(f"{path}: the model's weights are missing or damaged.") from error
    load_encoders(model.encoders())
    return model


def with_outputs(model: Model, card: ModelCard, outputs: Sequence[int | None]) -> Model:
    """The model for other keypoints. Each takes over one of its outputs, or with None gets an untrained one."""
    before = card.output_count
    if list(outputs) == list(range(before)):
        return model
    parts = model.locator is not None, model.fusion is not None
    changed, probe = (Model(card.settings, count, *parts, card.backbone) for count in (len(outputs), before + 1))
    old, wider = model.state_dict(), probe.state_dict()
    kept = [number for number, output in enumerate(outputs) if output is not None]
    for name, value in changed.state_dict().items():
        if wider[name].shape == old[name].shape:
            value.copy_(old[name])
        else:  # an output layer: one or more blocks, each with a row for every keypoint
            rows = old[name].unflatten(0, (-1, before))[:, [outputs[number] for number in kept]]
            value.unflatten(0, (-1, len(outputs)))[:, kept] = rows
    load_encoders(changed.encoders())
    return changed


def save_model(model: Model, path: Path) -> None:
    save_file({name: value.cpu().contiguous() for name, value in model.state_dict().items()}, path)
