"""How often the review queue's reason is right: for planted faults, and for a weak model's own.

A reason is right if a point that it names is wrong. Only a pair that has changed places may be called swapped, and
such a pair may be called nothing else. Settings were chosen on half of the trajectories, and on these horses.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks.common import Run, add, benchmark, horses
from benchmarks.faults import COW, PAIRS, SLOT, trajectories
from benchmarks.legs import WEAK, WEAK_HORSES
from core.evaluation.pck import ReferenceLengths
from core.jobs import local
from core.media.source import MediaInfo
from core.pose.anatomy import limb_pairs, partners
from core.pose.arrays import Floats, Ints
from core.pose.detections import Detections
from core.pose.labels import FrameLabels, Origin, Pose, State
from core.pose.predictions import Predictions
from core.pose.splits import Split
from core.project.poses import VideoPoses
from core.project.project import Project
from core.review.findings import Cause, Flags
from core.review.flags import PoseChecker

KINDS = "swap", "jump", "misplaced point", "point on the other leg", "lost point"
_WRONG = 0.2
"""In head lengths, as in PCKh@0.2."""


def is_right(flags: Flags, row: int, shown: Floats, true: Floats, head: float, twins: Ints) -> bool | None:
    """None where the truth about a named point is unknown, or the reason names none."""
    named = flags.rows["points"][row].tolist()
    if named[0] < 0 or np.isnan(true[named]).any():
        return None
    error = np.linalg.norm(shown - true, axis=1)
    wrong, pair = ~(error <= _WRONG * head), [named[0], twins[named[0]]]
    swapped = bool((wrong[pair] & (np.linalg.norm(shown[pair] - true[pair[::-1]], axis=1) < error[pair])).all())
    return swapped if flags.rows["cause"][row] == Cause.SWAPPED else bool(wrong[named].any()) and not swapped


def plant(true: Floats, head: float, rng: np.random.Generator) -> tuple[Floats, list[tuple[str, range]]]:
    """One fault in each slot. Those between legs are put where the legs are apart, or they would be none."""
    xy, faults = true.copy(), []
    for slot in range(0, len(true) - SLOT + 1, SLOT):
        kind, start, pair = KINDS[rng.integers(len(KINDS))], slot + rng.integers(4, 20), PAIRS[rng.integers(len(PAIRS))]
        frames = slice(start, start + rng.integers(*{"jump": (1, 4), "misplaced point": (6, 16)}.get(kind, (1, 9))))
        angle, (one, other) = rng.uniform(0, 2 * np.pi), rng.permutation(pair)
        if kind in ("jump", "misplaced point"):
            xy[frames, rng.integers(len(COW))] += rng.uniform(0.5, 2) * head * np.array([np.cos(angle), np.sin(angle)])
        elif kind == "lost point":
            xy[frames, rng.integers(len(COW))] = np.nan
        elif np.linalg.norm(true[start, one] - true[start, other]) < 0.5 * head:
            continue
        elif kind == "swap":
            for left, right in ([pair], limb_pairs(COW, pair[0]))[rng.integers(2)]:
                xy[frames, left], xy[frames, right] = true[frames, right], true[frames, left]
        else:
            xy[frames, one] = true[frames, other] + rng.normal(0, 0.03 * head, 2)
        faults.append((kind, range(frames.start, frames.stop)))
    return xy, faults


def planted(walks: list[Floats], rng: np.random.Generator) -> dict[str, Counter[str]]:
    """By kind, the verdicts on each fault's worst frame, which is the one that the queue lists.

    The model is given as sure of every point, so that its confidence gives nothing away.
    """
    counts, twins = defaultdict[str, Counter[str]](Counter), partners(COW)
    whole = Pose.blank(len(COW)).changed(np.ones(len(COW), np.bool_), state=State.VISIBLE, origin=Origin.IMPORTED)
    poses = (whole.changed(whole.labelled, xy=xy) for walk in walks for xy in walk[::17])
    checker = PoseChecker(COW, {"": {frame: FrameLabels((pose,)) for frame, pose in enumerate(poses)}})
    for true in walks:
        head = float(np.median(np.linalg.norm(true[:, 12] - true[:, 13], axis=1)))
        xy, faults = plant(true, head, rng)
        found = Predictions(xy[:, None], np.ones_like(xy[:, None, :, 0]), np.zeros(len(xy), np.bool_))
        flags = checker.check({}, Detections.of(0, found), MediaInfo("video", len(xy), 1920, 1080, consecutive=True))
        for kind, frames in faults:
            if len(own := flags[flags.flagged].during(frames)):
                frame = own.frames[row := int(own.scores.argmax())]
                counts[kind]["right" if is_right(own, row, xy[frame], true[frame], head, twins) else "wrong"] += 1
            else:
                counts[kind]["missed"] += 1
    return counts


def judged(project: Project, found: dict[str, Detections]) -> Iterator[tuple[Cause, bool]]:
    """Each flagged frame's reason, against the labels. `found` are the predictions, by video id."""
    skeleton, labels, videos = project.require_skeleton(), project.labels(), {v.id: v for v in project.videos()}
    checker = PoseChecker(skeleton, {id_: own for id_, own in labels.items() if id_ not in found})
    lengths, twins = ReferenceLengths(skeleton, labels), partners(skeleton)
    for id_, detections in found.items():
        flags = checker.check({}, detections, videos[id_].info)
        for row in np.flatnonzero(flags.flagged).tolist():
            frame = int(flags.frames[row])
            for true, shown in zip(labels[id_].get(frame, FrameLabels()).poses, detections.poses(frame), strict=False):
                right = is_right(flags, row, shown, true.only(true.scored), lengths.of(id_, true), twins)
                if right is not None:
                    yield Cause(flags.rows["cause"][row]), right


def report_judged(run: Run, verdicts: Iterable[tuple[Cause, bool]]) -> None:
    counts = Counter(verdicts)
    for cause in sorted({cause for cause, _ in counts}):
        print(f"  {cause.name.lower()}: {counts[cause, True]} right of {counts[cause, True] + counts[cause, False]}")
    # Low confidence is no claim that the point is wrong.
    claims = [right for cause, right in counts.elements() if cause != Cause.UNSURE]
    run.report(f"Right of {len(claims)} reasons that name a fault, %", 100 * float(np.mean(claims)), least=75)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tuning", action="store_true", help="use the trajectories that the settings were chosen on")
    parser.add_argument("--planted", action="store_true", help="leave out the part that trains a model")


def main() -> None:
    with benchmark(__doc__, None, add_options) as run, run.project("horses") as project:
        counts = planted(list(trajectories(run.options.tuning)), np.random.default_rng(0))
        for kind in KINDS:
            print(f"  {kind}: {', '.join(f'{counts[kind][word]} {word}' for word in ('right', 'wrong', 'missed'))}")
        total = sum(counts.values(), Counter[str]())
        run.report("Planted faults that are flagged with the right reason, %", 100 * total["right"] / total.total(), 85)
        if not run.options.planted:
            unseen = [number for number in range(1, 25) if number not in WEAK_HORSES]
            add(project, horses(WEAK_HORSES))
            add(project, horses(unseen), Split.TEST)
            model, videos = run.train(project, WEAK), [project.find_videos(p.name)[0] for p in horses(unseen, ".mp4")]
            local.predict(project, videos, model)
            found = {
                v.id: VideoPoses(project, v, model.id, labels=False).predicted(range(v.info.frames)) for v in videos
            }
            report_judged(run, judged(project, found))


if __name__ == "__main__":
    main()
