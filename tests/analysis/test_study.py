import csv
import re
from dataclasses import replace
from datetime import datetime

import av
import numpy as np
import pytest
from scipy.interpolate import make_interp_spline

from core.analysis import groups
from core.analysis.camera import camera_motion
from core.analysis.metrics import Need
from core.analysis.rows import StudyRow
from core.analysis.settings import GAIT, OPEN_FIELD, Settings
from core.analysis.study import Study
from core.analysis.table import summary
from core.errors import TleapError
from core.pose import corrections
from core.pose.labels import FrameLabels, Origin
from core.pose.naming import mirror_order
from core.pose.presets import load_skeleton
from core.pose.scene import Ruler, Scene
from core.pose.table import PoseTable
from core.project.poses import VideoPoses
from core.synthetic.cow import Gait
from core.synthetic.walks import trajectory
from tests.helpers import (
    MOUSE,
    imported,
    numbered_frame,
    video_record,
    write_dlc_predictions,
    write_images,
    write_numbered,
)

WALK = np.array(list(MOUSE.values())) + np.arange(50)[:, None, None] * (1.0, 0)


def test_the_table_has_a_row_a_video_with_reasons_settings_and_names_as_text(project, tmp_path):
    write_numbered(tmp_path / "in" / "=a.mp4", 50)
    for name in ("=a", "b"):
        write_dlc_predictions(tmp_path / "in" / f"{name}DLC_net.csv", WALK)
    imported(project, tmp_path / "in", write_images(tmp_path / "stills", ["x.png", "y.png"]))
    project.set_tags("Tag", {project.videos()[0].id: {"model": "@knockout"}})
    study = Study(project, OPEN_FIELD, Settings(cutoff=0.5))
    study.write(tmp_path / "t.csv", study.rows())
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    shown = ("video", "tag_model", "speed_px_per_s", "time_from", "model", "setting_cutoff")
    assert [[row[name] for name in shown] for row in rows] == [
        ["'=a.mp4", "'@knockout", "24.5", "timestamps", "DLC_net", "0.5"],
        ["b", "", "", "unknown", "DLC_net", "0.5"],
        ["stills", "", "", "", "labels only", "0.5"],
    ]
    assert "stills" in rows[2]["reason"] and "distance_cm" not in rows[0]
    assert rows[1]["distance_px"] == "49" and "frame rate is unknown" in rows[1]["reason"]
    table = study.table()
    assert list(table) == list(rows[0]) and list(table)[:2] == ["video", "animal"]
    assert table["speed_px_per_s"].tolist() == pytest.approx([24.5, np.nan, np.nan], nan_ok=True)


def test_a_clip_with_every_point_missing_is_not_measured(project, tmp_path):
    imported(project, write_numbered(tmp_path / "a.mp4", 50), write_dlc_predictions(tmp_path / "aDLC_net.csv", WALK))
    (row,) = Study(project, OPEN_FIELD, Settings(cutoff=0.9)).rows()
    assert "No point is seen" in row.reason and summary([row]) == "0 of 1 video"


def test_points_between_keyframes_do_not_replace_predictions(project, tmp_path):
    xy = trajectory(Gait.random(np.random.default_rng(0)), np.arange(90) / 15)
    imported(project, write_dlc_predictions(tmp_path / "cowDLC_net.csv", xy - 0.5, load_skeleton("cow").names))
    (video,) = project.videos()

    def stance_time():
        return Study(project, GAIT, Settings(fps=15)).table()["stance_time_s"].item()

    predicted, frames = stance_time(), np.arange(86)
    between = make_interp_spline(frames[::5], xy[:86:5], k=1)(frames)
    origin = np.where(frames % 5, Origin.INTERPOLATED, Origin.IMPORTED)[:, None].repeat(17, axis=1)
    project.add_labels("Import", video.id, PoseTable.of(frames, between, origin=origin), lambda new, _: new)
    assert len(project.video_labels(video.id)) == 86 and stance_time() == pytest.approx(predicted, abs=0.001)


def test_each_track_has_its_own_row_and_is_never_joined_to_another(project, data):
    imported(project, data / "several-animals" / "flies" / "clip.slp", data / "several-animals" / "flies" / "clip.mp4")
    table = Study(project, OPEN_FIELD).table()
    assert table["animal"].tolist() == ["female", "male"] and table["distance_px"].nunique() == 2
    alone = Study(project, OPEN_FIELD, Settings(animal="Male")).table()
    assert alone["distance_px"].tolist() == table["distance_px"].tolist()[1:]


def test_a_track_that_begins_where_another_ends_adds_no_distance(project, tmp_path):
    imported(project, write_dlc_predictions(tmp_path / "bDLC_net.csv", WALK))
    (entry,) = imported(project, write_numbered(tmp_path / "a.mp4", 50)).entries
    video, frames = entry.video, np.arange(50)
    track = np.where(frames < 25, 1, 2)
    poses = replace(PoseTable.of(frames, WALK + 100 * track[:, None, None]), track=track)
    project.add_labels("Import", video.id, poses, lambda new, _: new)
    study = Study(project, OPEN_FIELD)
    table = study.table(study.rows([video]))
    assert table[["animal", "distance_px"]].to_numpy().tolist() == [["animal1", 24], ["animal2", 24]]


def test_pixels_that_are_not_square_give_true_lengths(project, data):
    imported(project, data / "field-files" / "non-square-pixels" / "in")
    study = Study(project, OPEN_FIELD)
    rows = study.rows(scene=lambda _: Scene(Ruler(((0, 0), (0, 100)), 50)))
    assert study.table(rows)["distance_cm"].tolist() == pytest.approx([50, 50], rel=0.001)


def test_a_guessed_frame_rate_gives_no_times_until_it_is_set(project, data):
    imported(project, data / "field-files" / "raw-h264-rate" / "in")
    assert not [name for name in Study(project, OPEN_FIELD).table() if re.fullmatch("(?!setting).*_(s|fps)", name)]
    row = Study(project, OPEN_FIELD, Settings(fps=60)).table().iloc[0]
    assert row[["frame_rate_fps", "tracked_time_s", "speed_px_per_s"]].tolist() == pytest.approx([60, 1, 9.833], 1e-3)
    assert row["time_from"] == "the set frame rate"


@pytest.mark.parametrize(("name", "moves"), [("cow-clips/eswar_low_lame.mp4", True), ("horse-walk/horse01.mp4", False)])
def test_a_moving_camera_is_told_from_the_background(project, data, name, moves):
    imported(project, data / name)
    (video,) = project.videos()
    frames, no_animal = range(video.info.frames), PoseTable.empty(1)
    motion = camera_motion(project.media(video), no_animal, frames, 1 / video.info.fps)
    assert motion.shifts and (Need.STEADY_CAMERA in motion.unmet(video.info.width / 3)) == moves


def test_a_later_run_knows_the_cameras_motion_without_the_pictures(project, data, tmp_path, monkeypatch):
    imported(project, data / "cow-clips/eswar_low_lame.mp4")
    facts = project.media(project.videos()[0]), PoseTable.empty(1), range(100, 160), 0.04
    read = camera_motion(*facts)
    assert read.shifts and camera_motion(*facts, tmp_path / "cache") == read
    (kept,) = (tmp_path / "cache").iterdir()
    kept.write_text("[[1,")
    assert camera_motion(*facts, tmp_path / "cache") == read
    monkeypatch.setattr("core.analysis.camera._matches", None)
    assert camera_motion(*facts, tmp_path / "cache") == read


def test_time_follows_uneven_timestamps(project, tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("libx264", 25)
        stream.codec_context.width, stream.codec_context.height = 64, 48
        for number in range(50):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number), format="rgb24")
            frame.pts = number + 25 * (number >= 20)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    imported(project, tmp_path / "a.mkv", write_dlc_predictions(tmp_path / "aDLC_net.csv", WALK))
    times = Study(project, OPEN_FIELD).detail(project.videos()[0]).track.raw.times
    assert times[[19, 20, 49]] == pytest.approx([0.76, 1.8, 2.96])


def test_corrections_override_predictions(project, tmp_path):
    imported(project, write_numbered(tmp_path / "a.mp4", 50), write_dlc_predictions(tmp_path / "aDLC_net.csv", WALK))
    (video,) = project.videos()
    shown = VideoPoses(project, video, project.predictors().shown.id).frame(7)
    corrected = corrections.toggle_absent(corrections.place(shown.poses[0], 0, (60, 40)), 1)
    project.put_labels("Correct", video.id, {7: shown.with_pose(0, corrected), 9: FrameLabels(empty=True)})
    raw = Study(project, OPEN_FIELD).detail(video).track.raw
    assert np.array_equal(raw.xy[7], [(60, 40), (np.nan, np.nan), *WALK[7, 2:] + 0.5], equal_nan=True)
    assert np.isnan(raw.xy[9]).all() and np.argwhere(raw.labelled).tolist() == [[7, 0]]


def test_real_cows_are_measured_alike_in_a_mirror(project, data, tmp_path):
    imported(project, data / "cow-gait" / "trajectories.zip")
    study, skeleton = Study(project, GAIT, Settings(fps=30)), project.skeleton()
    details = [study.detail(video) for video in project.videos()[::30]]
    for number, detail in enumerate(details):
        write_dlc_predictions(
            tmp_path / "m" / f"m{number}DLC_m.csv",
            (detail.track.raw.xy * (-1, 1) + (2048.5, -0.5))[:, mirror_order(skeleton)],
            skeleton.names,
            "DLC_m",
        )
    mirrored = imported(project, tmp_path / "m").entries
    for detail, row in zip(
        details, Study(project, GAIT, Settings(fps=30)).rows(entry.video for entry in mirrored), strict=True
    ):
        own = {
            f.column.replace("left", "~").replace("right", "left").replace("~", "right"): f.value for f in row.figures
        }
        assert own == pytest.approx({f.column: f.value for f in detail.row.figures}, abs=1e-3) and "back_posture" in own


def tagged(**tags):
    return [
        video_record(str(n)).tagged(dict(zip(tags, own, strict=True)))
        for n, own in enumerate(zip(*tags.values(), strict=True))
    ]


def test_groups_are_compared_by_animal_and_not_by_video():
    videos = tagged(subject="aabcdef", group=["x", "X", "x", "x", "y", "y", "y"])
    found = groups.grouped([(StudyRow(video, ""), n) for n, video in enumerate(videos)], "group")
    assert groups.difference(found) == ("Mann-Whitney U", pytest.approx(0.1))
    shared = groups.grouped([(StudyRow(own, ""), 1) for own in tagged(subject="abcabc", group="xxxyyy")], "group")
    assert "several groups" in groups.difference(shared)[0]


@pytest.mark.parametrize(
    "texts",
    [
        ("2026-05-01", "2026-05-13T10:00"),
        ("20260501", "20260513"),
        ("1.5.2026", "13.5.2026"),
        ("5/1/2026", "5/13/2026"),
        ("260501", "260513"),
    ],
)
def test_dates_are_read_in_any_clear_spelling(texts):
    assert list(groups.dates(tagged(date=texts)).values()) == [datetime(2026, 5, 1), datetime(2026, 5, 13)]


def test_dates_that_could_be_either_way_are_not_guessed():
    with pytest.raises(TleapError, match="day first or month first"):
        groups.dates(tagged(date=["01/02/2026"]))
