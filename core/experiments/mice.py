"""The mouse paper's ablations. Published figures are from its tables 3 to 5; CPM and Hourglass are only quoted."""

import re
from dataclasses import dataclass
from math import nan

import numpy as np
from natsort import natsorted

from core.errors import TleapError, counted
from core.evaluation.pck import FrameKey, PointErrors, ReferenceLengths
from core.evaluation.splitting import frames_in, make_split
from core.experiments.protocol import FOLDER, ExperimentScale, TestSet, TrainingRun, by_video
from core.experiments.results import Experiment, ExperimentResults
from core.formats.charts import ResultTable
from core.pose.arrays import Mask
from core.pose.models import ASPP_RATES, TrainSettings
from core.pose.skeleton import name_key
from core.pose.splits import Split
from core.project.project import Project
from core.project.records import Video
from core.project.snapshot import Snapshot

THRESHOLDS = (0, 0.1, 0.2, 0.3, 0.4, 0.5)
_PLAIN, _FINAL, _TEST = "No ASPP", "B2r1 + fusion", "test"
_FILE_NAME = re.compile(r"(?P<background>[^\W\d_]+)_(?P<height>\d+) ?cm", re.IGNORECASE)
_PUBLISHED_CURVES: dict[str, list[float]] = {
    "CPM": [0, 24.04, 58.74, 73.27, 76.61, 77.39],
    "Hourglass": [0, 20.07, 45.06, 52.84, 54.09, 54.37],
    "DeepLabCut": [0, 9.44, 36.83, 65.98, 83.44, 91.11],
    "B2r1": [0, 11.13, 43.95, 70.64, 83.86, 90.21],
    "B2r2": [0, 13.64, 47.07, 75.01, 88.96, 94.44],
    "B2r3": [0, 18.42, 55.76, 80.88, 92.24, 95.71],
    "B3r1": [0, 22.90, 62.04, 83.74, 93.02, 96.28],
    "B3r2": [0, 19.54, 54.28, 79.57, 91.01, 95.50],
    "B3r3": [0, 19.03, 53.63, 78.21, 90.23, 94.94],
    _FINAL: [nan, nan, nan, nan, 93.82, nan],
}
_PUBLISHED_COLUMNS = ("nose", "leftear", "rightear", "tailbase", "60cm", "70cm", "80cm")
_PUBLISHED_PARTS = {
    "CPM": (75.77, 75.75, 81.42, 73.46, 84.63, 80.57, 64.59),
    "Hourglass": (48.54, 58.58, 64.83, 44.07, 64.71, 60.89, 36.62),
    "DeepLabCut": (86.25, 90.13, 89.96, 85.94, 93.74, 91.37, 65.12),
    "B3r1": (nan, nan, nan, nan, 95.32, 96.57, 87.16),
    _FINAL: (92.74, 96.25, 96.00, 90.23, 96.71, 96.06, 88.67),
}
_PUBLISHED_AT = 0.4
_CLAIMS = (
    ("ASPP in block 3 beats no ASPP", "93.0 against 83.4 (DeepLabCut)", "B3r1", _PLAIN),
    ("In block 2, wide rates beat narrow ones", "92.2 against 83.9", "B2r3", "B2r1"),
    ("In block 3, narrow rates beat wide ones", "93.0 against 90.2", "B3r1", "B3r3"),
    ("Without fusion, block 3 beats block 2", "93.0 against 83.9", "B3r1", "B2r1"),
    ("Fusion helps ASPP in block 2", "93.8 against 83.9", _FINAL, "B2r1"),
    ("With fusion, block 2 beats block 3", "no figures", _FINAL, "B3r1 + fusion"),
)


@dataclass(frozen=True, eq=False)
class AblationExperiment(Experiment):
    facets: dict[str, dict[FrameKey, str]]
    """By 'camera height' and 'background', each test frame's value."""

    def results(self) -> ExperimentResults:
        at, skeleton = self.threshold, self.runs[_FINAL].snapshot.skeleton
        errors = {name: run.errors(_TEST, self.lengths) for name, run in self.runs.items()}
        final, steps = errors[_FINAL], [f"{threshold:g}" for threshold in THRESHOLDS]
        curves = {name: [found.pck(threshold) for threshold in THRESHOLDS] for name, found in errors.items()}
        tables = [ResultTable("thresholds", "PCK by threshold", "Model", steps, curves, _PUBLISHED_CURVES, "lines")]
        parts = {"keypoint": final.keypoints(skeleton)} | {name: self._masks(final, name) for name in self.facets}
        for part, masks in parts.items():
            rows = {name: [found.pck(at, mask) for mask in masks.values()] for name, found in errors.items()}
            name, published = part.replace(" ", "-"), _published(list(masks)) if at == _PUBLISHED_AT else {}
            tables.append(ResultTable(name, f"PCK@{at:g} by {part}", "Model", list(masks), rows, published))
            curves = {value: [final.pck(threshold, mask) for threshold in THRESHOLDS] for value, mask in masks.items()}
            title = f"{_FINAL}: PCK by threshold and {part}"
            tables.append(ResultTable(f"{name}-thresholds", title, part.capitalize(), steps, curves, chart="lines"))
        return ExperimentResults(
            tables, [self.finding(claim, quote, errors[a], errors[b], at) for claim, quote, a, b in _CLAIMS]
        )

    def _masks(self, errors: PointErrors, facet: str) -> dict[str, Mask]:
        values = np.array([self.facets[facet].get(key, "not given") for key in errors.frames])[errors.frame]
        return {value: values == value for value in natsorted(set(values.tolist()))}


def plan_ablations(project: Project, size: ExperimentScale) -> Experiment:
    """On the project's test set. Without one, on the one that training would choose, which is not stored."""
    skeleton, labels = project.require_skeleton(), project.labels()
    every = project.videos()
    media = project.found_media(every)
    videos = make_split([video for video in every if video.id in media], labels)
    train, validation, test = (
        {
            (id_, frame): labels[id_][frame]
            for id_, frames in frames_in(videos, labels, part).items()
            for frame in frames
            if any(pose.scored.any() for pose in labels[id_][frame].poses)
        }
        for part in (Split.TRAIN, Split.VALIDATION, Split.TEST)
    )
    train = train | validation
    if not train or not test:
        raise TleapError(f"{project.folder}: the mouse paper's experiment needs labels to train on and a test set.")
    snapshot = Snapshot(skeleton, {id_: media[id_] for id_, _ in train}, by_video(train), {})
    models = {
        _FINAL: TrainSettings("aspp-unet"),
        "B3r1 + fusion": TrainSettings("aspp-unet", aspp_block=3),
        _PLAIN: TrainSettings("aspp-unet", aspp_block=0, skips=False),
    } | {
        f"B{block}r{number}": TrainSettings("aspp-unet", aspp_block=block, aspp_rates=rates, skips=False)
        for block in (2, 3)
        for number, rates in enumerate(ASPP_RATES, 1)
    }
    home, tests = project.folder / FOLDER, {_TEST: TestSet(test)}
    runs = {
        name: TrainingRun(size.apply(settings, len(train)), snapshot, tests, home) for name, settings in models.items()
    }
    facets: dict[str, dict[FrameKey, str]] = {}
    records = {video.id: video for video in videos}
    for id_, frame in test:
        for facet, value in _facets(records[id_], frame).items():
            facets.setdefault(facet, {})[id_, frame] = value
    notes = [
        f"Trained on {counted(len(train), 'frame')} and tested on {len(test):,}, with whole frames in.",
        "B2 and B3 name the block with ASPP; r1, r2 and r3 the rates (1, 2, 4), (2, 4, 8) and (4, 8, 12).",
    ]
    title, lengths = "ASPP and skip fusion", ReferenceLengths(skeleton, labels)
    return AblationExperiment(
        "ablations", title, home / "ablations", runs, media, lengths, skeleton.threshold, notes, facets
    )


def _facets(video: Video, frame: int) -> dict[str, str]:
    """From the video's tags, else from a name such as black_60cm_…, as in the paper's data set."""
    match = _FILE_NAME.match(video.info.images[frame] if video.info.images else video.name)
    height = video.tags.get("height") or (match and f"{match['height']} cm")
    background = video.tags.get("background") or (match and match["background"].lower())
    return {facet: value for facet, value in (("camera height", height), ("background", background)) if value}


def _published(columns: list[str]) -> dict[str, list[float]]:
    keys = [name_key(column) for column in columns]
    rows = {name: dict(zip(_PUBLISHED_COLUMNS, row, strict=True)) for name, row in _PUBLISHED_PARTS.items()}
    quoted = {name: [row.get(key, nan) for key in keys] for name, row in rows.items()}
    return {name: row for name, row in quoted.items() if np.isfinite(row).any()}
