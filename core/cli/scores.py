"""What `evaluate` prints, as text and as JSON."""

from collections.abc import Mapping, Sequence
from math import isfinite

import numpy as np

from core.cli.reports import print_table
from core.errors import counted
from core.evaluation.bar_sets import BarSet
from core.evaluation.breakdown import Breakdown, SubsetScore, way_named
from core.evaluation.detection import DetectionScore
from core.evaluation.occlusion import BarScore
from core.evaluation.pck import PointErrors
from core.evaluation.scoring import HeldOut, Score
from core.evaluation.statistics import p_text, wilcoxon
from core.pose.arrays import Mask
from core.project.facts import Facts
from core.project.predictors import ImportedModel
from core.review.advice import Advice

Barred = Mapping[BarSet, BarScore]
_RATES = {"recall": "Animals found (recall)", "precision": "Precision", "oks_map": "OKS mAP"}


def score_facts(held: HeldOut, scores: Sequence[Score], barred: Sequence[Barred], by: str | None) -> Facts:
    """The first model's at the top, the second's under `previous`, and any more under `others`."""
    first, *rest = _models(held, scores, barred, by)
    return {
        "split": held.split,
        "frames": len(held.labels),
        "videos": [video.name for video in held.videos],
        "reference": held.lengths.text,
        "threshold": held.skeleton.threshold,
        **first,
        "previous": rest[0] if rest else None,
        "others": rest[1:],
    }


def print_scores(
    held: HeldOut, scores: Sequence[Score], barred: Sequence[Barred], by: str | None, chosen: bool
) -> None:
    facts = _models(held, scores, barred, by)
    titles = [f"#{n + 1}" for n in range(len(scores))] if chosen else ["Current", "Previous"][: len(scores)]
    print(f"PCK@{held.skeleton.threshold:g} of {held.lengths.text}, on {held.description}")
    print(held.meaning(held.skeleton.threshold))
    for title, score in zip(titles, scores, strict=True):
        seen = f" (SEEN: it trained on {score.seen_frames} of these frames)" if score.seen_frames else ""
        if isinstance(score.model, ImportedModel):
            seen += " (imported: what it trained on is not known)"
        print(f"{title} model: {score.model.id}{seen}; {score.model.title}")
    points = [[name, row[0]["points"], *_pcks(row)] for name, row in _rows(held, facts)]
    print_table(["Keypoint", "Points", *titles], points)
    if scores[0].detection.several:
        rates = [[name, *(model[key] for model in facts)] for key, name in _RATES.items()]
        print_table([counted(scores[0].detection.labelled, "labelled animal"), *titles], rates)
    for title, model in zip(titles, facts, strict=True):
        if None not in model["interval"]:
            print(
                "{} model: {:.1f}%, with a 95% interval of {:.1f} to {:.1f}".format(
                    title, model["pck"], *model["interval"]
                )
            )
        print_table(
            [str(by).capitalize(), "Points", "PCK", "From", "To", "Pixel error"],
            [
                [name, p["points"], p["pck"], *p["interval"], p["mean_pixel_error"]]
                for name, p in model.get("by", {}).items()
            ],
        )
        if sets := model["bars"]:
            print(f"{title} model, with bars:")
            rows: list[list[object]] = [[name, *_pcks(row)] for name, row in _rows(held, [model, *sets])]
            rows.append(["Under a bar", None, *_pcks([found["under_bar"] for found in sets])])
            rows.append(["Wilcoxon, against no bars", None, *(p_text(found["p_against_clean"]) for found in sets)])
            if "p_against_first" in model:
                chances = (p_text(found["p_against_first"]) for found in (model, *sets))
                rows.append([f"Wilcoxon, against {titles[0]}", *chances])
            print_table(["Keypoint", "No bars", *(found["name"] for found in sets)], rows)


def _rows(held: HeldOut, columns: Sequence[Facts]) -> list[tuple[str, list[Facts]]]:
    first, names = columns[0], zip(held.skeleton.titles, held.skeleton.names, strict=True)
    rows = [(title, [column["keypoints"][name] for column in columns]) for title, name in names]
    rows += [(f"{name} (group)", [column["groups"][name] for column in columns]) for name in first["groups"]]
    states = ("visible", "occluded") if first["occluded"]["points"] else ()
    rows += [(f"{state.capitalize()} points", [column[state] for column in columns]) for state in states]
    return [*rows, ("All", list(columns))]


def _pcks(row: Sequence[Facts]) -> list[float | None]:
    return [cell["pck"] for cell in row]


def _models(held: HeldOut, scores: Sequence[Score], barred: Sequence[Barred], by: str | None) -> list[Facts]:
    at, models = held.skeleton.threshold, []
    for number, (score, sets) in enumerate(zip(scores, barred, strict=True)):
        facts = {"model": score.model.id, "seen_frames": score.seen_frames, **_errors(held, score.errors), "bars": []}
        facts |= _animals(score.detection)
        parts = Breakdown(held, score, at)
        facts["interval"] = _measured(parts.whole())["interval"]
        if by:
            facts["by"] = {name: _measured(part) for name, part in parts.by(way_named(held, by)).items()}
        if number and sets:
            facts["p_against_first"] = _chance(held, score.errors, scores[0].errors)
        bars = [
            {
                "name": bar_set.title,
                **_errors(held, found.errors),
                "under_bar": _part(found.errors, at, found.under),
                "p_against_clean": _chance(held, found.errors, score.errors),
            }
            | ({"p_against_first": _chance(held, found.errors, barred[0][bar_set].errors)} if number else {})
            for bar_set, found in sets.items()
        ]
        models.append(facts | {"bars": bars})
    return models


def _chance(held: HeldOut, first: PointErrors, second: PointErrors) -> float | None:
    p = wilcoxon(first, second, held.skeleton.threshold, held.stretches)
    return p if isfinite(p) else None


def advice_facts(advice: Advice | None) -> Facts | None:
    names = "text", "more_labels", "more_time", "weak_keypoints", "weak_videos"
    return {name: getattr(advice, name) for name in names} if advice else None


def _animals(score: DetectionScore) -> Facts:
    return {
        "recall": _number(score.recall),
        "precision": _number(score.precision),
        "oks_map": _number(score.oks_map),
        "labelled_animals": score.labelled,
        "found_animals": score.found,
        "extra_animals": score.extra,
    }


def _errors(held: HeldOut, errors: PointErrors) -> Facts:
    skeleton, at, answered = held.skeleton, held.skeleton.threshold, errors.pixels[np.isfinite(errors.pixels)]
    return {
        "pck": _number(errors.pck(at)),
        "points": len(errors),
        "missing_points": len(errors) - len(answered),
        "mean_pixel_error": _number(float(answered.mean())) if len(answered) else None,
        "visible": _part(errors, at, ~errors.occluded),
        "occluded": _part(errors, at, errors.occluded),
        "keypoints": {name: _part(errors, at, rows) for name, rows in errors.keypoints(skeleton).items()},
        "groups": {name: _part(errors, at, rows) for name, rows in errors.groups(skeleton).items()},
        "curve": {f"{threshold:.4g}": _number(errors.pck(threshold)) for threshold in held.curve_thresholds()},
    }


def _measured(part: SubsetScore) -> Facts:
    ends, pixels = [_number(part.low), _number(part.high)], _number(part.pixels)
    return {"pck": _number(part.pck), "points": part.points, "interval": ends, "mean_pixel_error": pixels}


def _part(errors: PointErrors, threshold: float, rows: Mask) -> Facts:
    return {"pck": _number(errors.pck(threshold, rows)), "points": int(rows.sum())}


def _number(value: float) -> float | None:
    return round(float(value), 2) if isfinite(value) else None
