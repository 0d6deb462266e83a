"""Finding swaps and jumps that are planted in the real cow-gait trajectories. Half of them were used for tuning."""

import argparse
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, Run
from core.pose.anatomy import limb_pairs
from core.pose.arrays import Floats, Mask
from core.pose.geometry import diameter
from core.pose.presets import load_skeleton
from core.review.motion import find_jumps, find_swaps, runs, unswapped

COW = load_skeleton("cow")
PAIRS = COW.columns(COW.pairs)
SLOT = 40
"""Each stretch of this many frames gets one fault, a swap or a jump."""


def trajectories(tuning: bool) -> Iterator[Floats]:
    with zipfile.ZipFile(DATA / "cow-gait" / "trajectories.zip") as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".csv"))[not tuning :: 2]:
            header, *rows = (line.split(",") for line in archive.read(name).decode().splitlines())
            xy = np.array([row[2:] for row in rows], np.float32).reshape(len(rows), -1, 3)[..., :2]
            yield xy[:, np.argsort([COW.find(heading[:-2]) or 0 for heading in header[2::3]])]


def plant(clean: Floats, rng: np.random.Generator) -> tuple[Floats, Mask, Mask]:
    """Swaps of a pair, a limb or all legs for 1 to 15 frames; jumps of 0.5 to 2 head lengths for 1 to 3."""
    swaps, jumps = np.zeros((len(clean), len(PAIRS)), np.bool_), np.zeros(clean.shape[:2], np.bool_)
    xy, head = clean.copy(), np.median(np.linalg.norm(clean[:, 12] - clean[:, 13], axis=1))
    for slot in range(0, len(clean) - SLOT + 1, SLOT):
        start = slot + rng.integers(4, 20)
        if rng.random() < 0.5:
            pair = PAIRS[rng.integers(len(PAIRS))]
            chosen = ([pair], limb_pairs(COW, pair[0]), PAIRS)[rng.integers(3)]
            swaps[start : start + rng.integers(1, 16), [PAIRS.index(pair) for pair in chosen]] = True
        else:
            where, angle = (slice(start, start + rng.integers(1, 4)), rng.integers(len(COW))), rng.uniform(0, 2 * np.pi)
            xy[where] += rng.uniform(0.5, 2) * head * np.array([np.cos(angle), np.sin(angle)])
            jumps[where] = True
    return unswapped(xy, PAIRS, swaps), swaps, jumps


def detect(xy: Floats) -> tuple[Mask, Mask]:
    size = float(np.median([diameter(pose) for pose in xy[::10]]))
    swaps = find_swaps(xy, PAIRS, size)
    return swaps, find_jumps(unswapped(xy, PAIRS, swaps), size)


def own_jumps(clean: Floats) -> Mask:
    """(frames, keypoints): near a change of speed of over half a head length a frame, which the files already have."""
    head = np.median(np.linalg.norm(clean[:, 12] - clean[:, 13], axis=1))
    steps, marked = np.diff(clean, axis=0), np.zeros(clean.shape[:2], np.bool_)
    sudden = np.linalg.norm(np.diff(steps, axis=0), axis=-1) > 0.5 * head
    for frame, point in np.argwhere(sudden).tolist():
        marked[max(frame - 1, 0) : frame + 4, point] = True
    return marked


def tally(found: Mask, planted: Mask, theirs: Mask) -> Counter[str]:
    """An event is a run of frames. It is found if the same pair or point is flagged on any of them."""
    counts: Counter[str] = Counter()
    for run in runs(planted.max(axis=1)):
        counts["found" if (found & planted)[run.start : run.stop].any() else "missed"] += 1
    for run in runs(found.max(axis=1)):
        part = slice(run.start, run.stop)
        counts["right" if (found & planted)[part].any() else "theirs" if (found & theirs)[part].any() else "false"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the half that the thresholds were chosen on")
    rng, run = np.random.default_rng(0), Run(Path(), 0)
    counts: dict[str, Counter[str]] = {"Swaps": Counter(), "Jumps": Counter()}
    for clean in trajectories(parser.parse_args().tuning):
        xy, *planted = plant(clean, rng)
        theirs = own_jumps(clean)
        aside = np.array([theirs[:, list(pair)].any(axis=1) for pair in PAIRS]).T, theirs
        for total, *masks in zip(counts.values(), detect(xy), planted, aside, strict=True):
            total += tally(*masks)
    for kind, count in counts.items():
        print(f"{kind}: {count['found'] + count['missed']} planted; {count['theirs']} flags left aside")
        run.report(f"{kind}, precision, %", 100 * count["right"] / (count["right"] + count["false"]), least=90)
        run.report(f"{kind}, recall, %", 100 * count["found"] / (count["found"] + count["missed"]), least=90)
    sys.exit(bool(run.missed))


if __name__ == "__main__":
    main()
