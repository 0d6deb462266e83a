"""What a project holds, as plain values that JSON can store."""

from typing import Any

from core.project.familiarity import unfamiliar_videos
from core.project.project import Project

Facts = dict[str, Any]


def project_facts(project: Project) -> Facts:
    skeleton, models, labelled, store = (
        project.skeleton(),
        project.predictors(),
        project.labelled_counts(),
        project.predictions,
    )
    unfamiliar = unfamiliar_videos(project)
    return {
        "skeleton": skeleton
        and {
            "name": skeleton.name,
            "keypoints": skeleton.names,
            "pairs": [[skeleton.name_of(id_) for id_ in pair] for pair in skeleton.pairs],
            "reference": skeleton.reference and [skeleton.name_of(id_) for id_ in skeleton.reference],
            "threshold": skeleton.threshold,
        },
        "videos": [
            {
                "name": video.name,
                "frames": video.info.frames,
                "labelled_frames": labelled[video.id],
                "predicted_frames": store.frames_done(model.id, video) if (model := models.of(video)) else 0,
                "split": video.membership.text,
                "subject": video.subject or None,
                "path": str(path) if (path := project.locate(video)) else None,
                "trajectory_only": video.trajectory_only,
                "unfamiliar": video.id in unfamiliar,
            }
            for video in project.videos()
        ],
        "models": [
            {
                "id": card.id,
                "model": card.settings.model,
                "title": card.title,
                "parent": card.parent,
                "seconds": card.seconds,
                "device": card.device,
                "validation_pck": card.validation_pck,
            }
            for card in models.trained
        ],
        "current_model": models.current and models.current.id,
        "imported_models": [{"id": own.id, "title": own.title, "videos": len(own.videos)} for own in models.imported],
        "shown_model": models.shown and models.shown.id,
    }
