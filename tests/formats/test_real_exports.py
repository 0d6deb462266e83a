"""Files that came out of CVAT, against counts that were made without this code."""

import zipfile

import numpy as np
import pytest

from core.exchange.exporting import Export, export
from core.exchange.planning import plan_import
from core.formats.recognition import read_labels
from core.pose.labels import State
from core.project.project import Project
from tests.helpers import imported

# The file; its visible and occluded points; those among them that are slips; and one point's position.
SAMPLES = {
    "fish-images-points-task/annotations.xml": (3072, 305, 7, (786.70, 1030.49)),
    "dog-images-points-job-zip/*.zip": (18, 0, 0, (185.74, 141.54)),
    "desk-images-skeleton-task/annotations.xml": (13, 5, 0, (2342.40, 3699.72)),
    "cyclist-video-skeleton-project/export.zip": (21906, 0, 0, (689.93, 351.52)),
    "pitch-images-points-project-step/annotations.xml": (2474, 0, 10, (2.85, 1013.40)),
    "estop-images-multipoint-job/annotations.xml": (95, 0, 0, (63.74, 462.12)),
    "tiger-coco/*.json": (26, 0, 0, (193.71, 413.58)),
    "skier-coco/*.json": (4260, 1536, 0, (1148.11, 260.74)),
    "human-yolo-pose-step5/data.yaml": (783, 0, 0, (0.367878, 0.728009)),
    "penlight-datumaro-points/default.json": (396, 0, 0, (457.68, 787.89)),
    "dm-images-skeleton/train.xml": (9, 0, 0, (3, 4)),
    "dm-video-nested-skeleton-step3/annotations.xml": (13, 0, 0, (48.80, 156.28)),
    "dm-images-project/annotations.xml": (9, 0, 0, (3, 4)),
    "dm-coco-keypoints/annotations/*.json": (7, 1, 0, (2, 3)),
    "dm-yolo-pose/data.yaml": (3, 0, 0, (0.3, 0.4)),
    "docs-video-skeleton/annotations.xml": (9, 0, 0, (140.87, 350.23)),
}


def tables_of(paths, scratch):
    tables = []
    for number, path in enumerate(paths):
        if path.suffix == ".zip":
            path = scratch / zipfile.ZipFile(path).extract("annotations.xml", scratch)
        tables += [clip.poses for kind in read_labels(path, scratch / str(number)).kinds for clip in kind.clips]
    return tables


def listed(tables):
    """Every point with its state and origin, whatever its frame."""
    parts = [np.c_[own.xy[own.placed].round(2), own.state[own.placed], own.origin[own.placed]] for own in tables]
    return sorted(np.concatenate(parts).tolist())


@pytest.mark.parametrize("sample", SAMPLES)
def test_each_gives_its_expected_counts(data, tmp_path, sample):
    visible, occluded, slips, example = SAMPLES[sample]
    tables = tables_of((data / "cvat-exports").glob(sample), tmp_path)
    assert sum(table.points for table in tables) == visible + occluded - slips
    assert sum((table.state == State.OCCLUDED).sum() for table in tables) == occluded
    assert any(np.isclose(table.xy, example, atol=1e-3).all(axis=2).any() for table in tables)


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        ("empty-coco-from-points", "CVAT for video 1.1"),
        ("mouse-backup-manifest", "14 keypoints"),
        ("human-yolo-pose-step5", "with its images"),
    ],
)
def test_those_that_cannot_be_imported_say_why(data, project, sample, cause):
    (error,) = plan_import(project, [data / "cvat-exports" / sample]).errors
    assert cause in error


@pytest.mark.parametrize("sample", [sample for sample in SAMPLES if "yolo" not in sample])
def test_an_untouched_task_goes_back_with_all_its_shapes(data, project, tmp_path, sample):
    paths = list((data / "cvat-exports").glob(sample))
    before = imported(project, *paths)
    export(project, tmp_path / "out", Export("cvat"))
    written = sorted((tmp_path / "out").glob("*.xml"))
    new, old = listed(tables_of(written, tmp_path / "new")), listed(tables_of(paths, tmp_path / "old"))
    # The manual's example has interpolated points straight after a gap, which an upload would lose.
    assert [row[:3] for row in new] == [row[:3] for row in old] and (new == old or "docs" in sample)
    with Project.create(tmp_path / "again") as again:
        assert sum(entry.points for entry in imported(again, *written).entries) >= sum(e.points for e in before.entries)
