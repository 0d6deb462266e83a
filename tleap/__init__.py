"""T-LEAP Studio in Python: import labels, train, predict, score, measure and export.

    import tleap

    with tleap.Project.create("herd") as project:
        tleap.import_files(project, ["exports", "videos"])
        tleap.train(project, minutes=5)
        tleap.predict(project)
        poses = tleap.poses(project, "cow1.mp4")

A failure raises `TleapError`. Where work goes on without a part of its input, a `TleapWarning` says so.
Functions that take time show their progress, unless they are given `progress=False`.
"""

from core.analysis.lameness.results import Accuracy
from core.errors import TleapError
from core.exchange.exporting import Exported
from core.pose.labels import Origin, State
from core.pose.models import ModelCard
from core.pose.presets import load_skeleton
from core.project.project import Project
from core.review.advice import Advice
from tleap._arguments import TleapWarning
from tleap._files import export, import_files, info, relink, tag
from tleap._lameness import import_scores, screen_lameness, train_lameness
from tleap._measures import analyze, poses
from tleap._model_files import export_model, import_model
from tleap._models import advise, evaluate, predict, suggest, track, train
from tleap._results import Evaluation, Imported, Poses
from tleap._skeleton import edit_skeleton

__all__ = [
    "Accuracy",
    "Advice",
    "Evaluation",
    "Exported",
    "Imported",
    "ModelCard",
    "Origin",
    "Poses",
    "Project",
    "State",
    "TleapError",
    "TleapWarning",
    "advise",
    "analyze",
    "edit_skeleton",
    "evaluate",
    "export",
    "export_model",
    "import_files",
    "import_model",
    "import_scores",
    "info",
    "load_skeleton",
    "poses",
    "predict",
    "relink",
    "screen_lameness",
    "suggest",
    "tag",
    "track",
    "train",
    "train_lameness",
]
