"""Taking a model from one project to another."""

from pathlib import Path

from core.exchange import model_file
from core.pose.models import ModelCard
from core.project.project import Project
from tleap._arguments import Name, warn


def export_model(project: Project, path: Name, model: str | None = None, *, overwrite: bool = False) -> Path:
    """Save a model as one file, with its skeleton and without pictures, labels or paths. Returns the file's path.

    Args:
        path: `.tleap-model` is added to a name that does not end in it.
        model: A model's id. By default, the current one.
        overwrite: Replace a file that this project did not write.
    """
    return model_file.export_model(project, Path(path), model, overwrite)


def import_model(project: Project, path: Name) -> ModelCard:
    """Add an exported model, and make it current. A project without keypoints takes the model's.

    Keypoints are matched by name. A warning lists those of the project that the model does not know.
    """
    imported = model_file.import_model(project, Path(path))
    warn([imported.text] if imported.unknown else [])
    return imported.card
