import csv
from datetime import datetime

import av
import numpy as np
import pytest

from core.analysis import groups
from core.analysis.settings import GAIT, OPEN_FIELD, Settings
from core.analysis.study import Study
from core.errors import TleapError
from core.pose import corrections
from core.pose.labels import FrameLabels
from core.pose.naming import mirror_order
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
        ["b", "", "29.4", "an assumed frame rate", "DLC_net", "0.5"],
        ["stills", "", "", "", "labels only", "0.5"],
    ]
    assert "stills" in rows[2]["reason"] and "distance_cm" not in rows[0]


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
    (shown,) = corrections.as_shown(FrameLabels(), WALK[None, 7] + 0.5)[0].poses
    corrected = corrections.toggle_absent(corrections.place(shown, 0, (60, 40)), 1)
    project.put_labels("Correct", video.id, {7: FrameLabels((corrected,)), 9: FrameLabels(empty=True)})
    raw = Study(project, OPEN_FIELD).detail(video).track.raw
    assert np.array_equal(raw.xy[7], [(60, 40), (np.nan, np.nan), *WALK[7, 2:] + 0.5], equal_nan=True)
    assert np.isnan(raw.xy[9]).all() and np.argwhere(raw.labelled).tolist() == [[7, 0]]


def test_real_cows_are_measured_alike_in_a_mirror(project, data, tmp_path):
    imported(project, data / "cow-gait" / "trajectories.zip")
    study, skeleton = Study(project, GAIT), project.skeleton()
    details = [study.detail(video) for video in project.videos()[::30]]
    for number, detail in enumerate(details):
        write_dlc_predictions(
            tmp_path / "m" / f"m{number}DLC_m.csv",
            (detail.track.raw.xy * (-1, 1) + (2048.5, -0.5))[:, mirror_order(skeleton)],
            skeleton.names,
            "DLC_m",
        )
    mirrored = imported(project, tmp_path / "m").entries
    for detail, row in zip(details, Study(project, GAIT).rows(entry.video for entry in mirrored), strict=True):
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
    found = groups.grouped(list(zip(videos, range(7), strict=True)), "group")
    assert groups.difference(found) == ("Mann-Whitney U", pytest.approx(0.1))
    shared = groups.grouped([(video, 1) for video in tagged(subject="abcabc", group="xxxyyy")], "group")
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
