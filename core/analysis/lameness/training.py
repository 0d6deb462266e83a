"""Learning from the passes that a person has scored."""

import math
from collections.abc import Sequence

import numpy as np

from core.analysis.lameness.accuracy import accuracy_of, held_out_probabilities
from core.analysis.lameness.classifier import FOLDS, Examples, fit, trait_table
from core.analysis.lameness.model import LamenessModel, save_model
from core.analysis.lameness.passes import Pass, Report, measure_passes, scores_of
from core.analysis.lameness.signs import normal_ranges
from core.errors import TleapError, listing
from core.exchange.tagging import SCORE, cow_key, score_number
from core.project.project import Project

_SPLITS = 5
"""The accuracy is the mean over so many ways of dealing the cows into folds."""


def train(
    project: Project, score: str = SCORE, lame_from: float | None = None, report: Report = lambda _: None
) -> LamenessModel:
    """Learn from the videos that have the tag `score`, and store the model in place of any earlier one.

    A score of `lame_from` or more is lame; by default, any above the lowest.
    """
    tag, videos = score.strip().casefold(), project.videos()
    if not (texts := {video.name: video.tags[tag] for video in videos if tag in video.tags}):
        tags = sorted({name for video in videos for name in video.tags})
        raise TleapError(f"No video has the tag '{score}'." + (f" The tags are: {listing(tags)}." if tags else ""))
    levels = sorted({own for video in videos if (own := score_number(video.tags.get(tag, ""))) is not None})
    odd = [f"{name} ('{text}')" for name, text in texts.items() if score_number(text) is None]
    notes = [f"Left out, because the score is not a number: {listing(odd, 3)}."] if odd else []
    if len(levels) < 2:
        raise TleapError(" ".join([f"The tag '{score}' needs at least two different numbers, as 1 and 2.", *notes]))
    lame_from = levels[1] if lame_from is None else lame_from
    if not math.isfinite(lame_from):
        raise TleapError("The lowest lame score must be a number.")
    passes = measure_passes(project, report, lambda video: score_number(video.tags.get(tag, "")) is not None)
    scores = scores_of(passes, tag)
    if shared := list(dict.fromkeys(own.row.video.name for own in passes if own not in scores)):
        notes.append(f"Left out, because one score cannot stand for several animals: {listing(shared, 3)}.")
    if unmeasured := [own.row.title for own in scores if not own.traits]:
        notes.append(f"Left out, because the gait cannot be measured: {listing(unmeasured, 3)}.")
    used = [own for own in scores if own.traits]
    examples = examples_of(used, [scores[own] >= lame_from for own in used])
    lame, sound = (len(set(examples.cows[examples.lame == kind])) for kind in (True, False))
    if min(lame, sound) < FOLDS:
        have = f"There are {lame} lame (a score of {lame_from:g} or more) and {sound} sound."
        raise TleapError(" ".join([f"Training needs {FOLDS} lame and {FOLDS} sound animals or more.", have, *notes]))
    held_out = []
    for seed in range(_SPLITS):
        report(f"Testing on unseen animals, with {len(used):,} scored passes ({seed + 1} of {_SPLITS})")
        held_out.append(held_out_probabilities(examples, seed))
    accuracy = accuracy_of(examples, np.array(held_out), len({own.row.video.id for own in used if not own.row.subject}))
    normal = normal_ranges([own.traits for own in used if scores[own] < lame_from])
    model = LamenessModel(tag, lame_from, accuracy, fit(examples), normal, tuple(notes))
    save_model(project, model)
    return model


def examples_of(passes: Sequence[Pass], lame: Sequence[bool]) -> Examples:
    """A video without a subject counts as a cow of its own."""
    names = tuple(sorted({name for own in passes for name in own.traits}))
    cows = np.unique([cow_key(own.row.subject) or own.row.video.id for own in passes], return_inverse=True)[1]
    return Examples(names, trait_table([own.traits for own in passes], names), np.array(lame, np.bool_), cows)
