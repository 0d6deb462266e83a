"""What to do after a training: where the model is weak, and whether more labels or more time would help.

It goes by validation frames and by the model's own confidence. Test frames would stop being a test if they chose
what is labelled, so nothing here looks at them.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from core.errors import TleapError, counted, listing
from core.pose.arrays import Ints, rearranged
from core.pose.checks import FrameCheck
from core.pose.labels import Mark
from core.pose.models import ModelCard
from core.pose.skeleton import Skeleton
from core.pose.splits import Split
from core.project.project import Project, video_titles
from core.project.records import Video
from core.review.doubts import frames_to_correct, read_doubts
from core.review.queue import ReviewItem

FRAMES = 20
_FEWEST_FRAMES, _FEWEST_TO_BE_GOOD = 4, 8
_GOOD_PCK, _POOR_FIT_PCK, _LEAST_GAP = 95, 85, 3
_MOST_NAMED, _FEWEST_FAULTS, _LEAST_SHARE, _STANDS_OUT = 3, 3, 0.1, 1.5
"""A keypoint or a video is weak with so many faults, in that share of its points, and so much more than the others."""


@dataclass(frozen=True)
class Advice:
    model: str
    more_labels: bool | None
    more_time: bool | None
    """Whether these would help; None where the evidence does not tell."""
    verdict: list[str]
    """The sentences that say so, and why."""
    weak_keypoints: list[str]
    weak_videos: list[str]
    weaknesses: list[str]
    """The sentences that name them, with the evidence."""
    basis: list[str]
    """What the model trained on, and what the advice could not look at."""
    frames: list[ReviewItem] = field(repr=False)
    """The ones to correct next. All are in training videos, and none is labelled yet."""

    @property
    def text(self) -> str:
        return "\n".join([*self.verdict, *self.weaknesses, *self.basis])


class _Faults(NamedTuple):
    """Each is (rows, keypoints), with a row for each frame or video."""

    videos: list[str]
    faults: Ints
    points: Ints

    @staticmethod
    def of(checks: Sequence[FrameCheck], card: ModelCard, skeleton: Skeleton) -> "_Faults":
        counts = np.array([(own.wrong, own.scored) for own in checks], int).reshape(-1, 2, len(card.keypoints))
        counts = rearranged(counts, card.keypoints, skeleton.ids, 2)
        counts[..., [output is None for output in card.outputs_for(skeleton.ids)]] = 0
        rows = np.flatnonzero(counts[:, 1].any(axis=1))
        return _Faults([checks[row].video for row in rows.tolist()], counts[rows, 0], counts[rows, 1])

    @property
    def pck(self) -> float:
        return 100 * float(1 - self.faults.sum() / self.points.sum())

    def clearly_behind(self, other: "_Faults") -> bool:
        """By more than twice the standard error, which comes from how much the frames of each differ."""
        ours, theirs = (100 * own.faults.sum(axis=1) / own.points.sum(axis=1) for own in (self, other))
        error = np.sqrt(sum(own.var(ddof=1) / len(own) for own in (ours, theirs)))
        return bool(ours.mean() - theirs.mean() > max(2 * error, _LEAST_GAP))

    def weak_keypoints(self) -> dict[int, tuple[int, int]]:
        return _standing_out(dict(enumerate(zip(self.faults.sum(axis=0), self.points.sum(axis=0), strict=True))))

    def weak_videos(self) -> dict[str, tuple[int, int]]:
        rows = {video: np.equal(self.videos, video) for video in self.videos}
        return _standing_out(
            {video: (int(self.faults[own].sum()), int(self.points[own].sum())) for video, own in rows.items()}
        )


def advise(
    project: Project, model: ModelCard | None = None, count: int = FRAMES, only: Collection[str] | None = None
) -> Advice:
    """For this model, or the current one. It reads the predictions that are stored, and makes none.

    The frames to correct are `count` at most, and of the videos with the ids in `only`.
    """
    card, skeleton, videos = model or project.require_model(), project.require_skeleton(), project.videos()
    if card.only_proposes:
        raise TleapError(
            f"{project.folder}: the starter has learnt nothing from you yet. Correct a few frames and train."
        )
    checks = card.checks
    if checks and (checks.threshold, checks.reference) != (skeleton.threshold, skeleton.reference):
        checks = None
    # The test set may have been drawn or chosen since.
    tested = {video.id: video.membership for video in videos}
    validation, trained = (
        _Faults.of(
            [own for own in frames if own.video in tested and tested[own.video].of(own.frame) != Split.TEST],
            card,
            skeleton,
        )
        for frames in ((checks.validation, checks.trained) if checks else ((), ()))
    )
    doubts, titles = read_doubts(project, card.id, videos), video_titles(videos)
    shape = -1, len(skeleton)
    unsure = _Faults(
        [own.video.id for own in doubts],
        np.array([own.unsure for own in doubts], int).reshape(shape),
        np.array([own.points for own in doubts], int).reshape(shape),
    )

    points, weaknesses = validation.weak_keypoints(), []
    if points:
        names = (f"{skeleton.titles[n]} ({wrong} of {total})" for n, (wrong, total) in points.items())
        weaknesses.append(f"Most often wrong on the validation frames: {', '.join(names)}.")
    elif points := unsure.weak_keypoints():
        weaknesses.append(f"It is most often unsure of {', '.join(skeleton.titles[n] for n in points)}.")
    if wrong_in := validation.weak_videos():
        names = (f"{titles[id_]} ({wrong} of {total})" for id_, (wrong, total) in wrong_in.items())
        weaknesses.append(f"Of the validation videos, most points are wrong in {', '.join(names)}.")
    if unsure_in := unsure.weak_videos():
        weaknesses.append(f"It is least sure in {', '.join(titles[id_] for id_ in unsure_in)}.")
    even = {
        "keypoint": not points and (doubts or len(validation.videos) >= _FEWEST_FRAMES),
        "video": not (wrong_in or unsure_in) and len(doubts) > 1,
    }
    if kinds := [kind for kind, holds in even.items() if holds]:
        weaknesses.append(f"No {' or '.join(kinds)} stands out as weak.")
    rows = zip(skeleton.titles, card.outputs_for(skeleton.ids), strict=True)
    if untaught := [title for title, output in rows if output is None]:
        weaknesses.append(f"It has no example of {listing(untaught)}. Label that on some frames and retrain.")

    more_labels, more_time, verdict = _verdict(card, validation, trained, checks.rising if checks else None)
    weak_videos = list(wrong_in | unsure_in)
    return Advice(
        card.id,
        more_labels,
        more_time,
        verdict,
        [skeleton.names[n] for n in points],
        [titles[id_] for id_ in weak_videos],
        weaknesses,
        _basis(project, card, videos),
        frames_to_correct(
            project, [own for own in doubts if only is None or own.video.id in only], list(points), weak_videos, count
        ),
    )


def _verdict(
    card: ModelCard, validation: _Faults, trained: _Faults, rising: bool | None
) -> tuple[bool | None, bool | None, list[str]]:
    """Whether more labels and more time would help, and the sentences. `rising` is None if no checks are of use."""
    frames = len(validation.videos)
    held = counted(frames, "validation frame")
    if frames >= _FEWEST_TO_BE_GOOD and validation.pck >= _GOOD_PCK:
        text = f"It gets nearly every point right on its {held}, so more time or more such labels would add little."
        return False, False, [text]
    time, texts = None, []
    if card.steps_left:
        time, texts = True, ["More time should help: its training was cut short."]
    elif rising:
        time, texts = True, ["More time may help: it was still improving in the second half of its training."]
    if rising is None and card.validation_pck is not None:
        return None, time, [*texts, "Retrain it to learn whether more labels would help."]
    if frames < _FEWEST_FRAMES:
        few = f"With only {held}" if frames else "With no validation frames"
        return None, time, [*texts, f"{few}, it is too early to tell what would help. Label more frames, and retrain."]
    if len(trained.videos) >= _FEWEST_FRAMES and validation.clearly_behind(trained):
        text = "More labels should help: it does worse on new frames than on those it trained on."
        return True, time, [*texts, text]
    if len(trained.videos) >= _FEWEST_FRAMES and trained.pck < _POOR_FIT_PCK:
        cure = "" if time else " Check that each keypoint is always labelled on the same spot, or train for longer."
        return None, time, [*texts, f"It misses many points even on frames that it trained on.{cure}"]
    return None, time, [*texts, f"Its {held} do not show whether more labels would help."]


def _standing_out[Name](counts: Mapping[Name, tuple[int, int]]) -> dict[Name, tuple[int, int]]:
    """Of the faults and points of each, those that do clearly worse than the rest. The worst comes first."""
    all_faults, all_points = (sum(own[n] for own in counts.values()) for n in (0, 1))
    weak = [
        (name, (int(faults), int(points)))
        for name, (faults, points) in counts.items()
        if faults >= _FEWEST_FAULTS
        and points < all_points
        and faults / points >= max(_LEAST_SHARE, _STANDS_OUT * (all_faults - faults) / (all_points - points))
    ]
    return dict(sorted(weak, key=lambda item: -item[1][0] / item[1][1])[:_MOST_NAMED])


def _basis(project: Project, card: ModelCard, videos: Sequence[Video]) -> list[str]:
    used = held = total = 0
    for video in videos:
        for frame in (frame for frame, mark in project.marks(video.id).items() if mark > Mark.INTERPOLATED):
            trained = frame in card.trained_on.get(video.id, ())
            used, total = used + trained, total + 1
            held += not trained and video.membership.of(frame) != Split.TRAIN
    parts = [f"It trained on {used:,} of your {counted(total, 'labelled frame')}."] if total else []
    parts += [f"{held:,} {'is' if held == 1 else 'are'} held out."] if held else []
    parts += [f"Retraining can add {total - used - held:,}."] if total > used + held else []
    store = project.predictions
    usable = (own for own in videos if own.membership.holds(Split.TRAIN) and not own.trajectory_only)
    if unseen := sum(not store.parts(card.id, video) for video in usable):
        parts.append(f"It has yet to predict {counted(unseen, 'training video')}, where it may be weak too.")
    return [" ".join(parts)] if parts else []
