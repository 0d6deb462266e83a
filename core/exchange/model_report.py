"""A model's report: one HTML page that holds its own charts and pictures."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from math import isfinite
from pathlib import Path

import cv2
import numpy as np

from core.errors import TleapError, counted
from core.evaluation.breakdown import KEYPOINT, Breakdown, SubsetScore, ways
from core.evaluation.scoring import HeldOut, Score
from core.exchange.drawing import PosePainter
from core.exchange.selection import Selection
from core.formats import page
from core.formats.charts import ResultTable, draw_chart
from core.media.writing import encode_image
from core.pose.arrays import Image
from core.pose.final import FinalFrame
from core.pose.geometry import bounds
from core.pose.models import ModelCard
from core.pose.splits import Split
from core.pose.tracks import Track
from core.project.poses import VideoPoses
from core.project.predictors import Predictor
from core.project.project import Project, video_titles

_WORST_FRAMES = 12
_PICTURE = (480, 360)
_LEGEND = (
    "Discs are labels. A diamond is a prediction, tied to its label where they differ, and pink where it is unsure."
)


def write_model_report(path: Path, selection: Selection) -> int:
    """The model must have predicted the held-out frames."""
    project, model = selection.project, selection.shown or selection.project.require_model()
    held = HeldOut(project)
    score = held.score(model)
    sections = {
        "Score": _score(held, score),
        "Worst frames": _worst(project, held, score),
        "Model": _model(model),
        "Data and split": _data(project),
    }
    pieces = (piece for title, own in sections.items() for piece in (page.text("h2", title), *own))
    name = model.id if isinstance(model, ModelCard) else model.title
    path.write_text(page.document(f"{project.folder.name}: model {name}", pieces), "utf-8")
    return 1


def _score(held: HeldOut, score: Score) -> list[str]:
    threshold = held.skeleton.threshold
    parts = Breakdown(held, score, threshold)
    whole = parts.whole()
    interval = f"; 95% interval {whole.low:.1f} to {whole.high:.1f}" if isfinite(whole.low) else ""
    texts = [
        f"{whole.pck:.1f}% of keypoints are correct (PCK@{threshold:g}{interval}), "
        f"measured on {counted(whole.points, 'point')} in {held.description}.",
        f"{held.meaning(threshold)} A point without a prediction is wrong.",
    ]
    if score.seen_frames:
        texts.append(f"It has trained on {counted(score.seen_frames, 'frame')} of these, so the score is too high.")
    points, steps = parts.by(KEYPOINT), held.curve_thresholds()[::5].tolist()
    charts = (
        ResultTable("", "By keypoint", "", list(held.skeleton.titles), {"PCK": [part.pck for part in points.values()]}),
        ResultTable(
            "", "By threshold", "", [f"{s:.2g}" for s in steps], {"PCK": [*map(score.errors.pck, steps)]}, chart="lines"
        ),
    )
    pieces = [page.text("p", text) for text in texts]
    pieces += [page.picture(draw_chart(chart, "svg"), "svg+xml", chart.title) for chart in charts]
    for way in ways(held):
        if len(rows := [(name, *_figures(part)) for name, part in parts.titled(way).items() if part.points]) > 1:
            pieces.append(
                page.table((way.capitalize(), "Points", "Correct, %", "95% interval", "Mean error, px"), rows)
            )
    return pieces


def _figures(part: SubsetScore) -> tuple[str, ...]:
    interval = f"{part.low:.1f} to {part.high:.1f}" if isfinite(part.low) else ""
    return f"{part.points:,}", f"{part.pck:.1f}", interval, f"{part.pixels:.1f}" if isfinite(part.pixels) else ""


def _worst(project: Project, held: HeldOut, score: Score) -> list[str]:
    videos, painter, pieces = (
        {video.id: video for video in held.videos},
        PosePainter(held.skeleton),
        [page.text("p", _LEGEND)],
    )
    for (id_, frame), point, error in score.errors.worst(np.ones(len(score.errors), np.bool_), _WORST_FRAMES):
        video, picture = videos[id_], ""
        miss = f"is off by {error:.2f} reference lengths" if isfinite(error) else "has no prediction"
        caption = f"{held.titles[id_]}, frame {frame}: {held.skeleton.titles[point]} {miss}."
        poses = VideoPoses(project, video, score.model.id)
        detections = poses.detections(range(frame, frame + 1))
        final = FinalFrame.of(frame, held.labels[id_, frame], detections)
        try:
            if media := project.backdrop(video):
                with media.open() as reader:
                    image = _close_up(painter, reader.read(frame), final, poses.track)
                picture = page.picture(encode_image(image, ".jpg"), "jpeg", caption)
        except TleapError:
            caption += " Its picture cannot be read."
        pieces.append(page.figure(picture, caption))
    return pieces


def _close_up(painter: PosePainter, image: Image, frame: FinalFrame, track_of: Callable[[int], Track]) -> Image:
    """The part around the points, with those painted in."""
    low, high = bounds(np.concatenate([*frame.final.table.xy, *frame.detections.xy]))
    scale = float((np.array(_PICTURE) / np.maximum(1.3 * (high - low), 40)).min())
    shift = np.array(_PICTURE) / 2 - scale * (low + high) / 2
    matrix = np.column_stack([scale * np.eye(2), shift + (scale - 1) / 2])
    return painter.paint(cv2.warpAffine(image, matrix, _PICTURE), frame, track_of, scale, shift)


def _model(model: Predictor) -> list[str]:
    if not isinstance(model, ModelCard):
        return [
            page.text(
                "p", f"Its predictions were imported on {model.created:%Y-%m-%d}. What it trained on is not known."
            )
        ]
    settings = asdict(model.settings)
    facts = {
        "Network": model.title,
        "Trained": f"{model.created:%Y-%m-%d %H:%M}, for {model.seconds:.0f} s and {counted(model.steps, 'step')}",
        "Device": model.device,
        "Started from": model.parent or ("pretrained weights" if model.settings.pretrained else "nothing"),
        "Frames, with its ancestors'": f"{model.frames:,} of {counted(len(model.trained_on), 'video')}",
        "Crop": "{} × {} pixels".format(*model.framing.crop),
    }
    for name in ("minutes", "seed", "schedule", *model.settings.spec.options):
        facts[f"Setting: {name.replace('_', ' ')}"] = "none" if settings[name] is None else str(settings[name])
    return [page.table((), facts.items())]


def _data(project: Project) -> list[str]:
    skeleton, videos, rows, totals = project.require_skeleton(), project.videos(), [], Counter[Split]()
    for video, title in zip(videos, video_titles(videos).values(), strict=True):
        if own := Counter(map(video.membership.of, project.marks(video.id))):
            rows.append((title, video.subject, f"{video.info.frames:,}", *(f"{own[split]:,}" for split in Split)))
            totals += own
    header = ("Video", "Subject", "Frames", "Train", "Validation", "Test", "Held back")
    return [
        page.text("p", f"Skeleton: {skeleton.name}, with {', '.join(skeleton.titles)}."),
        page.text("p", "The last four columns count labelled frames, as the project has them now."),
        page.table(header, [("All", "", "", *(f"{totals[split]:,}" for split in Split)), *rows]),
    ]
