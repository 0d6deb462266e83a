"""When the starter is used: to propose poses before there is a model, and to train from few labels."""

import shutil
from dataclasses import replace
from datetime import datetime
from functools import partial

from core.errors import TleapError, WeightsUnavailableError
from core.learning.downloads import ENCODER_REPOSITORY, download
from core.pose.labels import Labels
from core.pose.models import ModelCard, TrainSettings
from core.pose.networks import DEFAULT_NETWORK, STARTER
from core.pose.presets import QUADRUPED, load_skeleton
from core.pose.skeleton import Skeleton
from core.project import starter
from core.project.project import Project

FEW_FRAMES, FEW_FRAMES_OF_A_QUADRUPED = 5, 300
"""Up to so many labelled frames, training begins with the starter. From 20 mouse images, `fast` is the better."""


def can_propose(project: Project) -> bool:
    skeleton = project.skeleton()
    return skeleton is None or starter.knows(skeleton)


def model_or_starter(project: Project) -> ModelCard:
    """The current model. Without one, the starter becomes it, and a project without a skeleton takes the starter's."""
    if project.current_model() or project.models.problems() or not can_propose(project):
        return project.require_model()
    try:
        download(ENCODER_REPOSITORY)
    except WeightsUnavailableError as error:
        raise TleapError(f"{project.folder}: there is no model yet, and the starter is not at hand. {error}") from error
    if project.skeleton() is None:
        project.set_skeleton(load_skeleton(QUADRUPED))
    card = starter.starter_card(project.require_skeleton(), [video.id for video in project.videos()])
    card = replace(card, created=datetime.now().astimezone())
    project.models.add(card, partial(shutil.copyfile, starter.WEIGHTS))
    return card


def begins_with_starter(settings: TrainSettings, parent: ModelCard | None, skeleton: Skeleton, labels: Labels) -> bool:
    """Not where the user has asked for something particular, nor for a model that has learnt without the starter."""
    if settings.model == STARTER:
        return parent is None
    usual = TrainSettings(DEFAULT_NETWORK, settings.minutes, settings.seed, context=settings.context)
    animals = [len(found.poses) for frames in labels.values() for found in frames.values() if found.trainable]
    few = len(animals) <= (FEW_FRAMES_OF_A_QUADRUPED if starter.knows(skeleton) else FEW_FRAMES)
    alone = max(animals, default=0) == 1  # the starter has never learnt to keep several animals apart
    return settings == usual and few and alone and (parent is None or parent.proposed_frames > 0)
