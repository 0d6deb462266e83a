"""A model as one file, which another project can start from: a zip of `model.json` and `weights.safetensors`."""

import hashlib
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import msgspec
from safetensors import SafetensorError, deserialize

from core.errors import TleapError, counted, listing
from core.exchange.destination import export_file
from core.media import appearance
from core.pose.models import BACKBONES, MODEL_FORMAT, ModelCard
from core.pose.skeleton import Skeleton
from core.project.familiarity import Appearances, remember_appearances, training_appearances
from core.project.model_store import CARD_FILE, WEIGHTS_FILE
from core.project.project import Project

SUFFIX = ".tleap-model"
FILE_FORMAT = 1
_ID_PREFIX = "from-file-"
_MOST_BYTES = 1 << 30
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, SafetensorError, TleapError


@dataclass(frozen=True)
class Description:
    skeleton: Skeleton
    card: ModelCard
    appearances: Appearances = field(default_factory=dict)
    """Of the videos that it trained on."""
    version: int = FILE_FORMAT


@dataclass(frozen=True)
class ImportedModelFile:
    card: ModelCard
    unknown: tuple[str, ...]
    """The project's keypoints that the model does not predict."""

    @property
    def text(self) -> str:
        total = len(self.card.keypoints)
        if not self.unknown:
            return f"The model knows all of the project's {counted(total, 'keypoint')}."
        return (
            f"The model knows {total - len(self.unknown)} of the project's {total} keypoints. "
            f"To teach it the others, place them on a few frames and train: {listing(self.unknown, 12)}."
        )


def came_from_file(card: ModelCard) -> bool:
    return card.id.startswith(_ID_PREFIX)


def is_model_file(path: Path) -> bool:
    return path.suffix.casefold() == SUFFIX


def export_model(project: Project, path: Path, model: str | None = None, overwrite: bool = False) -> Path:
    """The named model, or the current one. Returns the file's path, which always ends in `SUFFIX`."""
    card = project.predictors().named(model) if model else project.require_model()
    if not isinstance(card, ModelCard):
        raise TleapError(f"{model}: only its predictions were imported, so there is no model to export.")
    if card.only_proposes:
        raise TleapError(f"{project.folder}: the starter comes with every copy of the app. Train a model to export.")
    path = path if is_model_file(path) or path.is_dir() else path.with_name(path.name + SUFFIX)
    description = Description(project.require_skeleton(), _public(card), training_appearances(project, card))
    with export_file(project, path, overwrite) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(CARD_FILE, msgspec.json.encode(description))
        archive.writestr(WEIGHTS_FILE, project.models.weights(card.id).read_bytes())
    return path


def import_model(project: Project, path: Path) -> ImportedModelFile:
    """Add the model and make it current. A project without keypoints takes the model's."""
    description, weights = read_model_file(path)
    skeleton, card = project.skeleton() or description.skeleton, description.card.upgraded()
    outputs = _matched(path, skeleton, description)
    size = card.output_count
    digest = hashlib.sha256(weights + repr((skeleton.ids, outputs)).encode()).hexdigest()
    card = replace(
        card,
        id=_ID_PREFIX + digest[:10],
        created=datetime.now().astimezone(),
        keypoints=skeleton.ids,
        outputs=None if outputs == tuple(range(size)) else outputs,
        network_keypoints=size,
    )
    if not project.models.weights(card.id).exists():
        project.models.add(card, lambda draft: draft.write_bytes(weights))
    if project.skeleton() is None:
        project.set_skeleton(skeleton)
    remember_appearances(project, description.appearances)
    project.set_current_model(card.id)
    unknown = (name for name, output in zip(skeleton.names, outputs, strict=True) if output is None)
    return ImportedModelFile(card, tuple(unknown))


def new_project_from(folder: Path, path: Path, skeleton: Skeleton | None = None) -> ImportedModelFile:
    """A file that cannot be used leaves no project behind."""
    description, _ = read_model_file(path)
    _matched(path, skeleton or description.skeleton, description)
    with Project.create(folder, skeleton or description.skeleton) as project:
        return import_model(project, path)


class _Version(msgspec.Struct):
    version: int


class _Versions(_Version):
    card: _Version | None = None


def read_model_file(path: Path) -> tuple[Description, bytes]:
    """With the weights."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise TleapError("too large")
            text = archive.read(CARD_FILE)
            found = msgspec.json.decode(text, type=_Versions)
            if found.version <= FILE_FORMAT and (found.card is None or found.card.version <= MODEL_FORMAT):
                description, weights = msgspec.json.decode(text, type=Description), archive.read(WEIGHTS_FILE)
                if not (deserialize(weights) and _is_sound(description)):
                    raise TleapError("it contradicts itself")
                return description, weights
    except _DAMAGE as error:
        raise TleapError(f"{path}: it is damaged, or is no model that T-LEAP Studio exported.") from error
    raise TleapError(f"{path}: made by a newer T-LEAP Studio. Update the app to use it.")


def _is_sound(description: Description) -> bool:
    card = description.card
    size, rows = card.output_count, card.output_rows
    return (
        card.backbone in BACKBONES
        and card.fits(description.skeleton)
        and len(rows) == len(card.keypoints)
        and all(row is None or 0 <= row < size for row in rows)
        and all(set(map(len, own)) == {appearance.LENGTH} for own in description.appearances.values())
    )


def _public(card: ModelCard) -> ModelCard:
    """Without paths, the machine, and what has a meaning only beside the project's other models and labels.

    Which frames it trained on stays, under digests of the videos, so that a score on them is still marked as seen.
    """
    return replace(
        card,
        settings=replace(card.settings, weights=None),
        parent=None,
        device="another computer",
        trained_on={video: dict.fromkeys(frames, 0) for video, frames in card.trained_on.items()},
        new_frames=0,
        validation_pck=None,
        steps_left=0,
        worse_than=None,
        checks=None,
    )


def _matched(path: Path, skeleton: Skeleton, description: Description) -> tuple[int | None, ...]:
    """For each of the skeleton's keypoints, the network's output for the one with its name."""
    theirs, rows = description.skeleton, dict(enumerate(description.card.outputs_for(description.skeleton.ids)))
    outputs = tuple(
        # Every skeleton whose points were never named has a point '1'.
        None if position is None or (name.isdecimal() and skeleton.name != theirs.name) else rows.get(position)
        for name, position in zip(skeleton.names, skeleton.matches_in(theirs), strict=True)
    )
    if all(output is None for output in outputs):
        raise TleapError(
            f"{path}: none of the model's keypoints ({listing(theirs.names)}) has the name of one of the project's "
            f"({listing(skeleton.names)}). Rename them in the skeleton, or start a new project from the model."
        )
    return outputs
