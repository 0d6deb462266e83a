"""Tagging videos: from their file names, or from a spreadsheet of scores whose columns the user names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from core.errors import TleapError, listing
from core.exchange.matching import name_stem, video_stem
from core.formats.tables import Table, likely_header, spelling_key
from core.project.project import Project
from core.project.records import Video

MAX_FIELDS = 8
SCORE = "score"
"""The tag of a lameness score."""
_FIELD = re.compile(r"\{([^{}]*)\}|\*")
_USUAL_HEADINGS = {
    "score": ("score", "lameness", "locomotion", "mobility"),
    "cow": ("cow", "subject", "animal", "id", "ear"),
    "video": ("video", "file", "filename", "clip"),
    "date": ("date", "day"),
}


@dataclass(frozen=True)
class ScoreColumns:
    """A spreadsheet's headings. Rows are matched by `video`, or without it by `cow` and `date`."""

    score: str
    cow: str = ""
    video: str = ""
    date: str = ""


@dataclass(frozen=True)
class Tagged:
    videos: int
    notes: list[str]


def tag_by_name(project: Project, pattern: str) -> int:
    """Set the tags of `tags_from_names`, as one undo step. Returns how many videos got any."""
    if not (tags := tags_from_names(project.videos(), pattern)):
        raise TleapError(f"'{pattern}': no video's name fits.")
    project.set_tags("Tag videos by name", tags)
    return len(tags)


def tags_from_names(videos: Iterable[Video], pattern: str) -> dict[str, dict[str, str]]:
    """By video id, for the names that fit a pattern such as `{subject}_{date}_cam{camera}`. `*` skips anything."""
    pattern = video_stem(pattern.strip())
    fields, texts = list(_FIELD.finditer(pattern)), _FIELD.split(pattern)[::2]
    names = [field[1].strip().casefold() for field in fields if field[1] is not None]
    if not names or not all(names) or len(set(names)) < len(names) or len(fields) > MAX_FIELDS or "" in texts[1:-1]:
        raise TleapError(
            f"'{pattern}': write up to {MAX_FIELDS} different tags in braces with text between them, "
            "as in {subject}_{date}."
        )
    # Each field ends at the first place where the text after it fits, so no name can make the search slow.
    parts = [re.escape(texts[0])]
    for number, (field, text) in enumerate(zip(fields, texts[1:], strict=True), 1):
        part = (".*?" if field[1] is None else "(.+?)") + re.escape(text)
        parts.append(part if number == len(fields) else f"(?>{part})")
    expression = re.compile("".join(parts), re.IGNORECASE)
    matches = ((video, expression.fullmatch(video_stem(video.name))) for video in videos)
    return {video.id: dict(zip(names, match.groups(), strict=True)) for video, match in matches if match}


def score_number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d{1,9}([.,]\d+)?", text.strip()) else None


def cow_key(name: str) -> str:
    """The same for one animal's name in any letter case, and for a number whose zeros a spreadsheet has dropped."""
    key = spelling_key(name.strip())
    return key.lstrip("0") or "0" if key.isdecimal() else key


def table_columns(path: Path) -> list[str]:
    return [heading for heading in likely_header(path) if heading]


def guess_columns(headings: Sequence[str]) -> ScoreColumns:
    """Each is empty where no heading, or more than one, suggests it."""
    left, found = list(headings), {}
    for role in ("score", "video", "date", "cow"):  # 'cow score' is a score, and 'video id' a video
        fitting = [own for own in left if set(re.split(r"[\W_]+", own.casefold())) & set(_USUAL_HEADINGS[role])]
        found[role] = fitting[0] if len(fitting) == 1 else ""
        left = [own for own in left if own not in fitting]
    return ScoreColumns(**found)


def complete_columns(path: Path, given: ScoreColumns) -> ScoreColumns:
    """With a guess for each that is not given."""
    taken = set(map(spelling_key, astuple(given)))
    guessed = guess_columns([own for own in table_columns(path) if spelling_key(own) not in taken])
    return ScoreColumns(*(own or guess for own, guess in zip(astuple(given), astuple(guessed), strict=True)))


def tag_from_table(project: Project, path: Path, columns: ScoreColumns) -> Tagged:
    """Give videos their score, and their subject and date where the rows name videos, as one undo step."""
    if not columns.score or not (columns.video or columns.cow):
        named = listing(table_columns(path), 12)
        raise TleapError(f"{path}: say which column is the score, and which the video or the animal. It has: {named}.")
    table = Table(path, [heading for heading in astuple(columns) if heading])
    score_at, cow_at, video_at, date_at = (table.column(own) if own else None for own in astuple(columns))
    # A spreadsheet drops the zeros of a video called 007, as of a cow.
    known: dict[tuple[str, ...], list[Video]] = defaultdict(list)
    for video in project.videos():
        day = _day_key(video.tags.get("date", "")) if columns.date else ()
        known[(cow_key(name_stem(video.name)),) if columns.video else (cow_key(video.subject), *day)].append(video)
    tags, unknown, odd = dict[str, dict[str, str]](), [], []
    for row in table.rows():
        score, date = table.cell(row, score_at), table.cell(row, date_at)
        cow, name = ("" if at is None else table.name(row, at) for at in (cow_at, video_at))
        if not (name := name if columns.video else cow):
            continue
        if (number := score_number(score)) is None and score:
            odd.append(f"{name} ('{score}')")
        cells = {} if number is None else {SCORE: f"{number:g}"}
        if columns.video:
            videos = known.get((cow_key(name_stem(name)),), [])
            videos = [own for own in videos if name_stem(own.name) == name_stem(name)] or videos
            cells |= {tag: text for tag, text in (("subject", cow), ("date", date)) if text}
            if len(videos) > 1:
                raise table.error(f"several videos are called '{name}'. Match them by the animal and the date")
        else:
            videos = known.get((cow_key(cow), *_day_key(date)), [])
            if not columns.date and len({_day_key(own.tags.get("date", "")) for own in videos}) > 1:
                raise table.error(f"'{cow}' was filmed on several dates. Say which column is the date of the score")
        if not videos:
            unknown.append(name if columns.video or not date else f"{name} on {date}")
        for video in videos if cells else ():
            if tags.setdefault(video.id, cells) != cells:
                raise table.error(f"'{name}' has two rows that disagree")
    notes = [f"No video is {'called' if columns.video else 'tagged as'} {listing(unknown)}."] if unknown else []
    notes += [f"The score is not a number for {listing(odd, 3)}."] if odd else []
    if not tags:
        raise TleapError(" ".join([f"{path}: no row gives a video a score.", *notes]))
    project.set_tags("Import scores", tags)
    return Tagged(len(tags), notes)


def _day_key(text: str) -> tuple[str, ...]:
    """The same for 2026-05-31, 20260531 and 31/5/2026. A date such as 6/5/2026 only equals its like."""
    parts = re.split(r"[-/._ ]+|T(?=\d)", re.sub(r"^(\d{4})(\d\d)(\d\d)\b", r"\1-\2-\3", text))[:3] if text else []
    if len(parts) == 3 and all(map(str.isdecimal, parts)) and len(parts[2]) == 4:
        first, second, year = parts
        if int(first) > 12 or int(first) == int(second):
            parts = [year, second, first]
        elif int(second) > 12:
            parts = [year, first, second]
    return tuple(map(cow_key, parts))
