"""Crossed legs and left/right flips per 1,000 frames, as the networks answer and once legs are kept whole.

A point is on the other leg if it is nearer to the other side's label than to its own. A leg is crossed if some of its
points are, and flipped if all are. The networks run once, and both figures come from that one answer.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, Run, add, benchmark, horses
from core.evaluation.pck import ReferenceLengths
from core.learning.inference.answers import answerer
from core.learning.inference.loading import load_predictor
from core.learning.inference.pipeline import frame_results, limb_block
from core.learning.inference.top_down import FrameResult
from core.learning.inference.whole_animals import whole_video
from core.media.clips import neighbours
from core.pose.anatomy import limb_chains
from core.pose.arrays import Floats, Mask
from core.pose.geometry import diameter
from core.pose.models import ModelCard, TrainSettings
from core.pose.presets import QUADRUPED, load_skeleton
from core.pose.splits import Split
from core.project import starter
from core.project.project import Project
from core.project.records import Video

WEAK = TrainSettings(context=False, starter=False, schedule=0.375)
WEAK_HORSES = (2, 7, 11, 15, 19, 23)
WAYS = ("the networks alone", "by the skeleton", "by the skeleton and the frames around")
APART = 0.4
"""In head lengths. Where a left and a right label are nearer than this, no point is judged."""
AHEAD = 0.03
"""In animal sizes: a point that does not lead its partner by this much is wrong, where its leg clearly leads."""
FORE, HIND = range(2)
RIGHT, LEFT = 1, -1
LEADING_LEGS = {
    "L03.mp4": (
        (FORE, RIGHT, 7, 22),
        (FORE, LEFT, 27, 42),
        (HIND, RIGHT, 2, 12),
        (HIND, LEFT, 22, 32),
        (HIND, RIGHT, 47, 57),
    ),
    "eswar_low_lame.mp4": (
        (FORE, RIGHT, 230, 250),
        (FORE, LEFT, 262, 270),
        (HIND, RIGHT, 226, 234),
        (HIND, LEFT, 246, 262),
    ),
    "eswar_very_lame.mp4": (
        (FORE, RIGHT, 241, 246),
        (FORE, LEFT, 256, 271),
        (HIND, LEFT, 246, 261),
        (HIND, RIGHT, 271, 281),
    ),
}
"""Model-labelled from every fourth or fifth frame: which leg is clearly ahead at both knee and hoof, with the first and
the last frame. These cows walk to the right."""


def poses(project: Project, card: ModelCard, weights: Path, video: Video, frames: range) -> tuple[Floats, float]:
    """(ways, frames, keypoints, 2), and the processor's seconds for the last way. `frames` stand for the whole clip."""
    predictor, media = load_predictor(card, weights), project.media(video)
    assert media is not None
    with media.open() as reader:
        own = [result for _, results, _ in frame_results(predictor, reader, video.info, frames) for result in results]
    info, every, began = replace(video.info, frames=len(own), breaks=()), range(len(own)), time.process_time()
    whole = whole_video((result.animals for result in own), info, every, limb_block(predictor), predictor.limbs)
    mended = [FrameResult([], found, None) for found in whole if isinstance(found, list)]
    seconds = time.process_time() - began

    def followed(results: Sequence[FrameResult | None]) -> list[Floats]:
        clips = [[None if n is None else results[n] for n in neighbours(info, frame, card.offsets)] for frame in every]
        choose, nowhere = answerer(card.animals, card.presence, True), np.full((len(card.keypoints), 2), np.nan)
        return [next((a.xy for a in choose(found).animals), nowhere) for found in predictor.answer(clips)]

    stills = [predictor.with_whole_limbs([result])[0] for result in own]
    return np.array([followed(way) for way in (own, stills, mended)]), seconds


def faults(wrong: Mask, judged: Mask) -> Counter[str]:
    """From (frames, legs, joints)."""
    astray, partly_right = (judged & wrong).any(axis=2), (judged & ~wrong).any(axis=2)
    crossed, flipped = (int((astray & kind).any(axis=1).sum()) for kind in (partly_right, ~partly_right))
    return Counter(crossed=crossed, flipped=flipped, frames=int(judged.any(axis=(1, 2)).sum()))


def on_horses(run: Run, project: Project, card: ModelCard, weights: Path, videos: Sequence[Video]) -> None:
    skeleton, totals, seconds = project.require_skeleton(), [Counter[str]() for _ in WAYS], 0.0
    lengths, limbs = ReferenceLengths(skeleton, project.labels()), np.array(limb_chains(skeleton))
    own, other = np.vstack([limbs[..., 0], limbs[..., 1]]), np.vstack([limbs[..., 1], limbs[..., 0]])
    known = [output is not None for output in card.output_rows]
    for video in videos:
        ways, cost = poses(project, card, weights, video, range(video.info.frames))
        true, head = np.full_like(ways[0], np.nan), np.ones((video.info.frames, 1))
        for frame, found in project.video_labels(video.id).items():
            for pose in found.poses:
                true[frame], head[frame] = pose.only(pose.scored & known), lengths.of(video.id, pose)
        apart = np.linalg.norm(true[:, own] - true[:, other], axis=-1) > APART * head[..., None]
        seconds += cost
        for total, xy in zip(totals, ways, strict=True):
            error = np.linalg.norm(xy - true, axis=-1)
            wrong = np.linalg.norm(xy[:, own] - true[:, other], axis=-1) < error[:, own]
            total.update(faults(wrong, apart & np.isfinite(error[:, own])))
            total.update(points=int(np.isfinite(true[..., 0]).sum()), right=int((error <= 0.2 * head).sum()))
    report(run, f"horse-walk, {card.title}", totals)
    run.report("  Processor time, ms a frame", 1000 * seconds / sum(video.info.frames for video in videos))


def on_cows(run: Run, project: Project) -> None:
    skeleton, totals = load_skeleton(QUADRUPED), [Counter[str]() for _ in WAYS]
    card, limbs = starter.starter_card(skeleton, []), np.array(limb_chains(skeleton))
    for name, leads in LEADING_LEGS.items():
        first, last = min(lead[2] for lead in leads), max(lead[3] for lead in leads)
        ways, _ = poses(project, card, starter.WEIGHTS, project.find_videos(name)[0], range(first, last + 1))
        side = np.zeros((ways.shape[1], 2, 1))
        for limb, leading, start, end in leads:
            side[start - first : end + 1 - first, limb] = leading
        least = AHEAD * np.array([diameter(xy) for xy in ways[0]])[:, None, None]
        for total, xy in zip(totals, ways, strict=True):
            lead = side * (xy[:, limbs[..., 1], 0] - xy[:, limbs[..., 0], 0])
            total.update(faults(lead < least, (side != 0) & np.isfinite(lead)))
    report(run, f"cow-clips, {card.title}", totals)


def report(run: Run, title: str, totals: Sequence[Counter[str]]) -> None:
    print(f"{title}: {totals[0]['frames']} frames judged")
    for way, total in zip(WAYS, totals, strict=True):
        rates = ", ".join(f"{1000 * total[kind] / total['frames']:.0f} {kind}" for kind in ("crossed", "flipped"))
        print(
            f"  {way}: {rates}"
            + (f", PCKh@0.2 {100 * total['right'] / total['points']:.2f}" if total["points"] else "")
        )
    before, after = (total["crossed"] + total["flipped"] for total in (totals[0], totals[-1]))
    run.report(f"  Faults left of {before}", after, most=before / 5)
    if totals[0]["points"]:
        run.report("  Correct points gained", totals[-1]["right"] - totals[0]["right"], least=0)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", choices=("fast", "starter", "cows"), help="one of the three parts")
    parser.add_argument("--full", action="store_true", help="give fast its usual training, on horse01 to horse24")


def main() -> None:
    with benchmark(__doc__, None, add_options) as run, run.project("horses") as project, run.project("cows") as cows:
        only, full = run.options.only, run.options.full
        if only != "cows":
            add(project, horses(range(1, 25) if full else WEAK_HORSES))
            add(project, horses(range(25, 31)), Split.TEST)
            test = [project.find_videos(path.name)[0] for path in horses(range(25, 31), ".mp4")]
        if only in (None, "fast"):
            card = run.train(project, TrainSettings(starter=False) if full else WEAK)
            on_horses(run, project, card, project.models.weights(card.id), test)
        if only in (None, "starter"):
            on_horses(run, project, starter.starter_card(project.require_skeleton(), []), starter.WEIGHTS, test)
        if only in (None, "cows"):
            add(cows, [DATA / "cow-clips" / name for name in LEADING_LEGS])
            on_cows(run, cows)


if __name__ == "__main__":
    main()
