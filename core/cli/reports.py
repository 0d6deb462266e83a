"""What `info` and `evaluate` print, as text and as JSON."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from core.errors import counted
from core.evaluation.scoring import HeldOut, Score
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
    skeleton, current, labelled = project.skeleton(), project.current_model(), project.labelled_counts()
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
                "predicted_frames": project.predictions.frames_done(current.id, video) if current else 0,
                "split": video.membership.text,
                "subject": video.subject or None,
                "path": str(path) if (path := project.locate(video)) else None,
            }
            for video in project.videos()
        ],
        "models": [
            {
                "id": card.id,
                "model": card.settings.model,
                "parent": card.parent,
                "seconds": card.seconds,
                "device": card.device,
                "validation_pck": card.validation_pck,
            }
            for card in project.model_cards()
        ],
        "current_model": current and current.id,
    }


def print_project(project: Project) -> None:
    facts, skeleton = project_facts(project), project.skeleton()
    print(*skeleton_lines(skeleton) if skeleton else ["No skeleton yet: the first import supplies it."], sep="\n")
    _print_table(
        ["Video", "Frames", "Labelled", "Predicted", "Split"],
        (
            [title + ("" if video["path"] else " (missing)")]
            + [video[key] for key in ("frames", "labelled_frames", "predicted_frames", "split")]
            for title, video in zip(video_titles(project.videos()).values(), facts["videos"], strict=True)
        ),
    )
    _print_table(
        ["Model", "Seconds", "Validation PCK"],
        (
            [
                model["id"] + " (current)" * (model["id"] == facts["current_model"]),
                model["seconds"],
                model["validation_pck"],
            ]
            for model in facts["models"]
        ),
    )


def score_facts(held: HeldOut, scores: Sequence[Score]) -> Facts:
    current, *previous = (_one_score(held, score) for score in scores)
    return {
        "split": held.split,
        "frames": len(held.labels),
        "videos": [video.name for video in held.videos],
        "reference": held.lengths.text,
        "threshold": held.skeleton.threshold,
        **current,
        "previous": previous[0] if previous else None,
    }


def print_scores(held: HeldOut, scores: Sequence[Score]) -> None:
    facts = [_one_score(held, score) for score in scores]
    print(f"PCK@{held.skeleton.threshold:g} of {held.lengths.text}, on {held.description}")
    for title, score in zip(("Current", "Previous"), scores, strict=False):
        seen = f" (SEEN: it trained on {score.seen_frames} of these frames)" * bool(score.seen_frames)
        print(f"{title} model: {score.model.id}{seen}")
    rows = [
        [name, facts[0]["keypoints"][name]["points"], *(model["keypoints"][name]["pck"] for model in facts)]
        for name in held.skeleton.names
    ]
    rows.append(["All", facts[0]["points"], *(model["pck"] for model in facts)])
    _print_table(["Keypoint", "Points", "Current", "Previous"][: 2 + len(scores)], rows)


def _one_score(held: HeldOut, score: Score) -> Facts:
    errors, skeleton = score.errors, held.skeleton
    answered = errors.pixels[np.isfinite(errors.pixels)]
    by_keypoint = errors.by_keypoint(skeleton.threshold, len(skeleton))
    return {
        "model": score.model.id,
        "seen_frames": score.seen_frames,
        "pck": _number(errors.pck(skeleton.threshold)),
        "points": len(errors),
        "missing_points": len(errors) - len(answered),
        "mean_pixel_error": _number(answered.mean()) if len(answered) else None,
        "keypoints": {
            name: {"pck": _number(pck), "points": count}
            for name, (pck, count) in zip(skeleton.names, by_keypoint, strict=True)
        },
        "curve": {f"{threshold:.4g}": _number(errors.pck(threshold)) for threshold in held.curve_thresholds()},
    }


def _number(value: float) -> float | None:
    return round(float(value), 2) if isfinite(value) else None


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for number, heading in enumerate(headings):
        table.add_column(heading, justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(
            *("" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        )
    if table.row_count:
        Console(markup=False, emoji=False, highlight=False).print(table)
