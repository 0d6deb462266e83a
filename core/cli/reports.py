"""What `info` prints, as text and as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from core.errors import counted
from core.pose.skeleton import Skeleton
from core.project.project import Project, video_titles

Facts = dict[str, Any]


def skeleton_lines(skeleton: Skeleton) -> list[str]:
    return [
        f"Skeleton: {skeleton.name}, {counted(len(skeleton), 'keypoint')}: {', '.join(skeleton.names)}",
        f"Left/right pairs: {skeleton.pairs_text}",
        f"Reference length: {skeleton.reference_text}; PCK threshold {skeleton.threshold:g}",
    ]


def project_facts(project: Project) -> Facts:
    skeleton, models, labelled, store = (
        project.skeleton(),
        project.predictors(),
        project.labelled_counts(),
        project.predictions,
    )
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


def print_project(project: Project) -> None:
    facts, skeleton = project_facts(project), project.skeleton()
    print(*skeleton_lines(skeleton) if skeleton else ["No skeleton yet: the first import supplies it."], sep="\n")
    print_table(
        ["Video", "Frames", "Labelled", "Predicted", "Split"],
        (
            [title + ("" if video["path"] else " (no video)" if video["trajectory_only"] else " (missing)")]
            + [video[key] for key in ("frames", "labelled_frames", "predicted_frames", "split")]
            for title, video in zip(video_titles(project.videos()).values(), facts["videos"], strict=True)
        ),
    )
    print_table(
        ["Model", "Network", "Seconds", "Validation PCK"],
        (
            [
                model["id"] + " (current)" * (model["id"] == facts["current_model"]),
                model["title"],
                model["seconds"],
                model["validation_pck"],
            ]
            for model in facts["models"]
        ),
    )
    print_table(
        ["Imported predictions", "Videos"],
        (
            [own["title"] + " (shown)" * (own["id"] == facts["shown_model"]), own["videos"]]
            for own in facts["imported_models"]
        ),
    )


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for number, heading in enumerate(headings):
        table.add_column(heading, justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(
            *("" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        )
    if table.row_count:
        Console(markup=False, emoji=False, highlight=False).print(table)
