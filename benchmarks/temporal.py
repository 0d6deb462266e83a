"""What the cow paper's finding depends on: LEAP against T-LEAP under bars, with one condition varied at a time."""

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.papers import DATA_SETS, add_scale_options, open_data_set, scales
from core.evaluation.bar_sets import PAPER_WIDTH, PARTS, BarSet
from core.evaluation.occlusion import under_bars
from core.evaluation.pck import PointErrors, ReferenceLengths, measure_errors
from core.experiments.cowalk import CoWalk, Sample
from core.experiments.protocol import TestSet, TrainingRun
from core.learning.inference.loading import load_predictor
from core.learning.inference.pipeline import detect_alone
from core.learning.inference.top_down import TopDownPredictor
from core.learning.training.run import train_model
from core.learning.training.trainer import Callbacks
from core.media.clips import ClipReader
from core.media.source import MediaInfo, Reader
from core.pose.arrays import Image
from core.pose.labels import Labels
from core.pose.models import TrainSettings

_THREE = BarSet(PARTS)


@dataclass(frozen=True)
class Condition:
    bars: BarSet | None = _THREE
    spacing: int = 1
    """The frames between the two that T-LEAP sees. With 0, it sees one frame twice."""


CONDITIONS = {
    "No bars": Condition(None),
    "The paper's three bars": Condition(),
    "Half as wide": Condition(BarSet(PARTS, PAPER_WIDTH / 2)),
    "One and a half times as wide": Condition(BarSet(PARTS, PAPER_WIDTH * 1.5)),
    "Over the hind legs only": Condition(BarSet(("hind",))),
    "Over the fore legs only": Condition(BarSet(("fore",))),
    "Twice the travel": Condition(spacing=2),
    "No travel": Condition(spacing=0),
    "No travel and no bars": Condition(None, 0),
}


class SpacedClips(ClipReader):
    def __init__(self, reader: Reader, info: MediaInfo, spacing: int) -> None:
        super().__init__(reader, info)
        self._spacing = spacing

    def clip(self, frame: int, offsets: Sequence[int]) -> list[Image | None]:
        return super().clip(frame, [self._spacing * offset for offset in offsets])


def trained(run: TrainingRun) -> TopDownPredictor:
    """The experiments share these runs."""
    run.folder.mkdir(parents=True, exist_ok=True)
    start = time.monotonic(), Callbacks(), run.folder / "checkpoint.safetensors"
    card = run.model() or train_model(run.snapshot, run.settings, run.models, None, None, *start)
    assert card is not None
    return load_predictor(card, run.models.weights(card.id))


def tested(
    predictor: TopDownPredictor, data: CoWalk, test: TestSet, spacing: int, lengths: ReferenceLengths
) -> PointErrors:
    poses = {}
    for key, crop in test.crops.items():
        with data.media[key[0]].open() as reader:
            clips = SpacedClips(reader, data.media[key[0]].info, spacing)
            poses[key] = [animal.xy for animal in detect_alone(predictor, clips, key[1], test.bars.get(key, ()), crop)]
    return measure_errors(test.labels, poses, lengths)


def travel(samples: Sequence[Sample], labels: Labels) -> float:
    """How far the median keypoint moves in one frame, in widths of a bar."""
    moves = [
        np.nanmedian(np.linalg.norm(sample.labels.poses[0].xy - before.poses[0].xy, axis=1)) / sample.crop.side
        for sample in samples
        if (before := labels[sample.key[0]].get(sample.key[1] - 1)) and before.poses
    ]
    return float(np.nanmedian(moves)) * 100 / PAPER_WIDTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as for benchmarks.papers")
    parser.add_argument("set", choices=[name for name in DATA_SETS if name != "mice"])
    add_scale_options(parser)
    options = parser.parse_args()
    with open_data_set(options.folder, options.set) as project:
        labels = project.labels()
        for scale in scales(options):
            data = CoWalk(project, scale)
            (train, held), lengths = data.thirty(), ReferenceLengths(data.skeleton, labels)
            predictors = [trained(data.run(TrainSettings(name), train, {})) for name in ("leap", "t-leap")]
            print(f"Seed {scale.seed}. An animal travels {travel(data.samples, labels):.2f} bar widths a frame.")
            for title, condition in CONDITIONS.items():
                test = data.test_set(held, condition.bars)
                one, two = (tested(predictor, data, test, condition.spacing, lengths) for predictor in predictors)
                parts = {title: np.ones(len(one), bool)}
                if condition == Condition():
                    hidden = under_bars(one, test.bars)
                    parts |= {f"  The {hidden.mean():.0%} of points under a bar": hidden, "  The others": ~hidden}
                for part, points in parts.items():
                    static, temporal = (errors.pck(data.skeleton.threshold, points) for errors in (one, two))
                    print(
                        f"  {part:<36} LEAP {static:5.1f}  T-LEAP {temporal:5.1f}  {temporal - static:+5.1f}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
