"""Comparing animals by their videos' tags, and placing them in time."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from math import nan

import numpy as np

from core.analysis.rows import StudyRow
from core.errors import TleapError, listing
from core.project.records import Video

SUBJECT, DATE = "subject", "date"
_DATES = (
    "%Y-%m-%d",
    "%Y%m%d",
    "%y%m%d",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%m-%y",
    "%m-%d-%y",
    "%d-%b-%Y",
    "%d-%B-%Y",
    "%d-%b-%y",
)
_FEWEST_ANIMALS = 3


def tag_of(row: StudyRow, tag: str) -> str:
    return row.subject if tag == SUBJECT else row.video.tags.get(tag, "")


def values_of(rows: Sequence[StudyRow], column: str) -> list[tuple[StudyRow, float]]:
    return [(row, own.value) for row in rows for own in (*row.figures, *row.quality) if own.column == column]


def grouped(values: Sequence[tuple[StudyRow, float]], tag: str) -> dict[str, list[tuple[StudyRow, float]]]:
    """In natural order. Videos without the tag are under the empty name, and letter case does not part a group."""
    from natsort import natsorted

    groups, spellings = defaultdict(list), dict[str, str]()
    for row, value in values:
        groups[spellings.setdefault(tag_of(row, tag).casefold(), tag_of(row, tag))].append((row, value))
    return {name: groups[name] for name in natsorted(groups)}


def difference(groups: Mapping[str, Sequence[tuple[StudyRow, float]]]) -> tuple[str, float]:
    """A test's name and its p, on one mean for each animal; NaN where the groups are too small or share animals."""
    from scipy.stats import kruskal, mannwhitneyu

    means = []
    for own in (own for name, own in groups.items() if name):
        animals = defaultdict(list)
        for row, value in own:
            # Animals of one video without subjects of their own count as one: they are not independent.
            # Nor are the members of a pair, whatever their subjects.
            animals[(row.video.subject if row.partner else row.subject) or row.video.id].append(value)
        means.append({animal: np.mean(values) for animal, values in animals.items()})
    if len(means) < 2 or min(map(len, means)) < _FEWEST_ANIMALS:
        return f"A test needs two groups of {_FEWEST_ANIMALS} animals or more", nan
    if len({animal for own in means for animal in own}) < sum(map(len, means)):
        return "No test: some animals are in several groups", nan
    samples = [list(own.values()) for own in means]
    if not np.ptp(np.concatenate(samples)):
        return "No test: all values are equal", nan
    if len(samples) == 2:
        return "Mann-Whitney U", float(mannwhitneyu(*samples).pvalue)
    return "Kruskal-Wallis", float(kruskal(*samples).pvalue)


def dates(videos: Sequence[Video]) -> dict[str, datetime]:
    """By video id, from the tag `date`. All must be spelled one way, which must not be in doubt."""
    texts = {video.id: video.tags[DATE] for video in videos if DATE in video.tags}
    days = {id_: "-".join(re.split(r"[-/._ ]+|T(?=\d)", text)[:3]) for id_, text in texts.items()}
    readings = []
    for spelling in _DATES:
        with suppress(ValueError):
            found = {id_: datetime.strptime(day, spelling) for id_, day in days.items()}
            # Without its separators a date must be written in full, or 260501 would be in the year 2605.
            if "-" in spelling or all(f"{found[id_]:{spelling}}" == day for id_, day in days.items()):
                readings.append(found)
    if not readings or any(reading != readings[0] for reading in readings):
        cause = "could be day first or month first" if readings else "are not all dates of one spelling"
        raise TleapError(
            f"The dates ({listing(list(dict.fromkeys(texts.values())), 3)}) {cause}. Write them as 2026-05-31."
        )
    return readings[0]
