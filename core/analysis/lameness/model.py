"""What a project has learnt from its lameness scores, stored as JSON."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from core.analysis.lameness.classifier import Classifier
from core.analysis.lameness.passes import FOLDER
from core.analysis.lameness.results import Accuracy
from core.analysis.lameness.traits import VERSION
from core.errors import TleapError
from core.project.atomic_write import atomic_write
from core.project.project import Project

FORMAT = 1


@dataclass(frozen=True)
class LamenessModel:
    score_tag: str
    lame_from: float
    """This score and any higher one is lame."""
    accuracy: Accuracy
    classifier: Classifier
    normal: dict[str, tuple[float, float, float]]
    """By trait: the low end, the median and the high end of the passes scored sound."""
    notes: tuple[str, ...] = ()
    """What training left out."""
    format: int = FORMAT
    traits_version: int = VERSION


@dataclass(frozen=True)
class _Versions:
    format: int
    traits_version: int


def load_model(project: Project) -> LamenessModel | None:
    if not (path := _path(project)).exists():
        return None
    try:
        if msgspec.json.decode(text := path.read_bytes(), type=_Versions) != _Versions(FORMAT, VERSION):
            raise TleapError(f"{path}: it is from another release of T-LEAP Studio. Train on the scores again.")
        return msgspec.json.decode(text, type=LamenessModel)
    except msgspec.DecodeError as error:
        raise TleapError(f"{path}: the file is damaged ({error}). Train on the scores again.") from error


def save_model(project: Project, model: LamenessModel) -> None:
    with atomic_write(_path(project)) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(model)))


def forget_model(project: Project) -> None:
    _path(project).unlink(missing_ok=True)


def _path(project: Project) -> Path:
    return project.folder / FOLDER / "model.json"
