"""`import tleap`, on files that need no training."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tleap
from tests.helpers import MOUSE, image_xml, write_dlc_predictions, write_numbered, write_xml

WALK = np.array(list(MOUSE.values())) + np.arange(30)[:, None, None] * (1, 0)


@pytest.fixture
def pen(project, tmp_path):
    """A mouse that moves a pixel a frame at 25 frames a second. On frame 3 it is labelled 3 pixels further back."""
    write_numbered(tmp_path / "in" / "m1_a.mp4", 30)
    write_xml(tmp_path / "in" / "m1_a.xml", image_xml(3), "m1_a.mp4")
    write_dlc_predictions(tmp_path / "in" / "m1_aDLC_net.csv", WALK - 0.5)
    assert tleap.import_files(project, tmp_path / "in").videos == ["m1_a.mp4"]
    return project


def test_importing_it_loads_nothing_heavy():
    code = "import sys, tleap; print({'torch', 'pandas', 'PySide6', 'h5py', 'sleap_io', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_poses_are_the_predictions_with_the_labels_in_their_place(pen):
    poses, corrected = tleap.poses(pen, "m1_a"), WALK.copy()
    corrected[3] = WALK[0]
    assert np.array_equal(poses.xy, corrected[:, None]) and np.allclose(poses.times, np.arange(30) / 25)
    assert (poses.animals, poses.keypoints) == (["animal"], list(MOUSE))
    assert poses.confidence[2:4, 0, 0].tolist() == [0.75, 1]
    assert np.array_equal(tleap.poses(pen, "m1_a.mp4", uncorrected=True).xy, WALK[:, None])
    assert tleap.poses(pen, "m1_a", predictions=False).to_dataframe()["frame"].tolist() == [3] * 4
    part = tleap.poses(pen, "m1_a", frames=range(2, 4)).to_dataframe().query("keypoint == 'nose'")
    assert part[["frame", "time_s", "x", "origin"]].to_numpy().tolist() == [
        [2, 0.08, 12, "predicted"],
        [3, 0.12, 10, "imported"],
    ]


def test_tables(pen):
    assert tleap.tag(pen, "{subject}_*") == 1
    (row,) = tleap.info(pen).itertuples()
    assert (row.name, row.frames, row.labelled_frames, row.subject) == ("m1_a.mp4", 30, 1, "m1")
    table = tleap.analyze(pen, "open-field", cutoff=0.5)
    assert table["distance_px"].item() == pytest.approx(29, abs=1) and table["setting_cutoff"].item() == 0.5
    assert tleap.analyze(pen, "open-field", cutoff=0.9)["reason"].item()
    assert list(tleap.suggest(pen, 2).columns) == ["video", "frame", "image", "reason"]


def test_an_export_takes_its_format_from_the_suffix_and_spares_other_files(pen, tmp_path):
    tleap.export(pen, tmp_path / "out.CSV", predictions=True)
    assert len(pd.read_csv(tmp_path / "out.CSV")) == 30 * 4
    (tmp_path / "mine.csv").write_text("notes")
    with pytest.raises(tleap.TleapError, match=r"mine\.csv"):
        tleap.export(pen, tmp_path / "mine.csv")
    assert (tmp_path / "mine.csv").read_text() == "notes"


def test_a_bad_file_stops_an_import_unless_it_is_skipped(project, tmp_path):
    paths = [write_numbered(tmp_path / "good.mp4"), tmp_path / "bad.mp4"]
    paths[1].write_text("no video")
    with pytest.raises(tleap.TleapError, match=r"bad\.mp4"):
        tleap.import_files(project, paths)
    assert tleap.info(project).empty
    with pytest.warns(tleap.TleapWarning, match=r"bad\.mp4") as warned:
        assert tleap.import_files(project, paths, skip_bad=True).videos == ["good.mp4"]
    assert warned[0].filename == __file__


def test_moved_videos_are_found_again(pen, tmp_path):
    (tmp_path / "in").rename(tmp_path / "moved")
    assert tleap.relink(pen, tmp_path / "moved") == 1
    assert tleap.info(pen)["path"].item() == str(tmp_path / "moved" / "m1_a.mp4")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda project: tleap.poses(project, "other"), "no video called other"),
        (lambda project: tleap.poses(project, "m1_a", frames=range(20, 31)), r"within range\(30\)"),
        (lambda project: tleap.analyze(project, "walk"), "no analysis 'walk'"),
        (lambda project: tleap.export(project, "out", "excel"), "no format 'excel'"),
        (lambda project: tleap.predict(project), "model"),
    ],
)
def test_mistakes_are_named(pen, call, message):
    with pytest.raises(tleap.TleapError, match=message):
        call(pen)
