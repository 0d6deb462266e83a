"""The list of animals to check."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from core.analysis.groups import DATE, dates
from core.analysis.lameness.classifier import trait_table
from core.analysis.lameness.model import LamenessModel, load_model
from core.analysis.lameness.passes import Pass, Report, measure_passes, scores_of
from core.analysis.lameness.results import Cow, ScreenedPass, Screening
from core.analysis.lameness.signs import FEWEST_PASSES, Normal, normal_ranges, reasons, unusualness
from core.analysis.table import Cell
from core.errors import TleapError
from core.exchange.destination import export_file
from core.exchange.tagging import SCORE, cow_key
from core.formats.tables import write_table
from core.pose.models import ModelCard
from core.project.project import Project, video_titles
from core.project.records import Video

if TYPE_CHECKING:
    import pandas as pd

_LEAST_KNOWN = 2 / 3
"""Of the model's weight. An unknown trait counts as usual, which must not make a lame cow look sound."""
_TOO_LITTLE = "Too little of the back, head or legs is seen. Review the points, or film the animal again."
_TOO_FEW = f"Without scores, it takes {FEWEST_PASSES} measured passes to tell what is unusual in the herd."
_STARTER = (
    "Some points are only the starter's proposals, which lack the line of the back, the clearest sign of lameness. "
    "Correct a few frames and train, to get a better list."
)
_NAMES = ("video", "subject", "animal", "pass", "first_frame", "last_frame", "date", "score")
_FINDINGS = ("lame_probability", "unusualness", "not_measured", "reason_1", "reason_2", "reason_3")
COLUMNS = (*_NAMES, *_FINDINGS)


def screen(project: Project, report: Report = lambda _: None) -> Screening:
    """Judge every pass by the project's lameness model. Without one, rank them by how unusual they are."""
    model, passes = load_model(project), measure_passes(project, report)
    normal = model.normal if model else normal_ranges([own.traits for own in passes])
    scores, titles = scores_of(passes, model.score_tag if model else SCORE), video_titles(project.videos())
    days, notes = _days([own.row.video for own in passes])
    models = project.predictors()
    if any(isinstance(card := models.of(own.row.video), ModelCard) and card.only_proposes for own in passes):
        notes.append(_STARTER)
    screened = []
    for own, value in zip(passes, _values(passes, model, normal), strict=True):
        row, probability = own.row, value if model else None
        screened.append(
            ScreenedPass(
                row.video,
                titles[row.video.id] + row.title.removeprefix(row.video.name),
                row.label,
                row.track.id if row.track else None,
                row.pass_number,
                row.subject,
                row.frames,
                days.get(row.video.id),
                scores.get(own),
                probability,
                None if model else value,
                (row.reason or (_TOO_LITTLE if model or normal else _TOO_FEW)) if value is None else "",
                () if value is None else reasons(own.traits, normal, probability),
            )
        )
    return Screening(screened, cows_of(screened), model.accuracy if model else None, notes)


def cows_of(passes: Sequence[ScreenedPass]) -> list[Cow]:
    groups: dict[object, list[ScreenedPass]] = {}
    for own in sorted(passes, key=lambda own: own.date or date.min):
        groups.setdefault(cow_key(own.subject) or own, []).append(own)
    cows = []
    for hers in groups.values():
        by_day: dict[date | None, list[float]] = {}
        for own in hers:
            if own.value is not None:
                by_day.setdefault(own.date, []).append(own.value)
        means, latest = {day: fmean(values) for day, values in by_day.items()}, hers[-1].date
        shown = min((own for own in hers if own.date == latest), key=_worst_first)
        trend = [(day, mean) for day, mean in means.items() if day]
        cows.append(Cow(shown.subject or shown.title, means.get(latest), shown, hers, trend))
    return sorted(cows, key=_worst_first)


def _lines(project: Project, screening: Screening) -> list[list[Cell]]:
    """A line of `COLUMNS` for each pass: the worst first, and those that cannot be measured last."""
    titles, lines = video_titles(project.videos()), list[list[Cell]]()
    for own in sorted(screening.passes, key=_worst_first):
        frames = (own.frames[0], own.frames[-1]) if own.frames else (None, None)
        names = titles.get(own.video.id, own.video.name), own.subject, own.label, own.pass_number or 1
        values = [None if value is None else round(value, 4) for value in (own.probability, own.unusualness)]
        texts = [*(reason.text for reason in own.reasons), "", "", ""][:3]
        day = own.date.isoformat() if own.date else ""
        lines.append([*names, *frames, day, own.score, *values, own.problem, *texts])
    return lines


def screening_table(project: Project, screening: Screening) -> "pd.DataFrame":
    """The table that `write_screening` writes. A figure that is absent is NaN."""
    import pandas as pd

    table = pd.DataFrame(_lines(project, screening), columns=list(COLUMNS))
    return table.astype(dict.fromkeys(("score", "lame_probability", "unusualness"), float))


def write_screening(project: Project, screening: Screening, path: Path | str, overwrite: bool = False) -> None:
    """As CSV. Without `overwrite`, the only file that it replaces is an earlier output of this project."""
    with export_file(project, Path(path), overwrite) as draft:
        write_table(draft, COLUMNS, _lines(project, screening))


def _worst_first(judged: ScreenedPass | Cow) -> float:
    return 1.0 if judged.value is None else -judged.value


def _values(passes: Sequence[Pass], model: LamenessModel | None, normal: Normal) -> list[float | None]:
    if model is None:
        return [unusualness(own.traits, normal) for own in passes]
    table = trait_table([own.traits for own in passes], model.classifier.traits)
    found = zip(passes, model.classifier.probabilities(table), model.classifier.share_known(table), strict=True)
    return [float(value) if own.traits and known >= _LEAST_KNOWN else None for own, value, known in found]


def _days(videos: Sequence[Video]) -> tuple[dict[str, date], list[str]]:
    """By video id; and a note if some cannot be read. The dates that we write may stand beside another spelling."""
    days = {}
    for video in videos:
        with suppress(ValueError):
            if "-" in (text := video.tags.get(DATE, "")):
                days[video.id] = date.fromisoformat(text)
    try:
        others = dates([video for video in videos if video.id not in days])
    except TleapError as error:
        return days, [f"Some passes count as undated. {error}"]
    return days | {id_: day.date() for id_, day in others.items()}, []
