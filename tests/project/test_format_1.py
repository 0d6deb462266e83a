"""A project in format version 1 must open whole in every release. Never replace the fixture: add another.

Release 0.2.0 made it from synthetic cows: labels, corrections, tags, a bar, a split, a queue and a model.
Release 0.3.0 added a CVAT task, an imported trajectory, a scene and an undone edit, and the CSV files.
The fixture holds no weights, only their names and shapes. They are drawn from a seed, and 0.3.0 predicted with those.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from core.analysis.study import Study
from core.exchange.exporting import Export, export
from core.jobs import local
from core.learning.backends.device import Device
from core.pose.labels import Origin, State
from core.project.project import Project
from core.review.queue import load_queue


def draw_weights(folder):
    random, weights = np.random.RandomState(0), {}  # NumPy keeps this generator's numbers from release to release
    for name, shape in json.loads((folder / "layers.json").read_text()).items():
        if len(shape) > 1:
            weights[name] = random.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)
        else:
            weights[name] = random.normal(name.endswith("weight"), 0.1, shape).astype(np.float32)
    save_file(weights, next(folder.glob("project/models/*")) / "weights.safetensors")


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "format-1.zip", tmp_path)
    draw_weights(tmp_path)
    with Project(tmp_path / "project") as project:
        yield project


@pytest.mark.parametrize("name", ["labels", "predictions"])
def test_every_point_is_there(old, tmp_path, name):
    export(old, tmp_path / "now.csv", Export(uncorrected=name == "predictions"))
    expected = (tmp_path / f"{name}.csv").read_bytes().replace(b",,0,", b",,animal,")  # 0.3.0 numbered the animals
    assert (tmp_path / "now.csv").read_bytes() == expected


def test_all_else_is_there(old, tmp_path):
    videos = {video.name: video for video in old.videos()}
    first, walk = videos["cow1.mp4"], videos["walk"]
    assert [name for name, video in videos.items() if not old.media(video)] == ["walk"]
    assert (first.subject, first.tags) == ("Bella", {"camera": "north", "date": "2026-05-01"})
    (pose,) = old.frame_labels(first.id, 2).poses
    assert (pose.state[:2].tolist(), pose.origin[0]) == ([State.OCCLUDED, State.ABSENT], Origin.PLACED)
    assert old.frame_labels(first.id, 3).empty and [bar.shape.x for bar in old.bars(first)] == [120]
    assert first.membership.settled and len(load_queue(old).entries) == 3
    assert (
        old.provenance.mapping("animal") == {"Schnauze": old.skeleton().ids[12]}
        and old.scene(walk.id).zones[0].name == "gate"
    )
    figures = {own.column: own.value for own in Study(old, "gait").detail(walk).row.figures}
    assert (figures["stride_length_cm"], figures["stride_time_s"]) == pytest.approx((130, 1.2), rel=0.02)
    export(old, tmp_path / "cvat", Export("cvat"))
    assert 'label="gate"' in (tmp_path / "cvat" / "cow4.xml").read_text()


def test_its_history_goes_both_ways(old):
    assert old.redo().title == "Mark the frame empty"
    titles = [edit.title for edit in iter(old.undo, None)]
    assert titles[-4:] == ["Draw a scene bar", "Correct", "Tag", "Import 4 videos"] and not old.videos()


def test_its_model_answers_as_it_did(old, monkeypatch):
    # In float32, as the stored answers are: untrained weights magnify rounding.
    monkeypatch.setattr("core.learning.backends.device.choose_device", lambda: Device("cpu", torch.float32, "CPU"))
    model, video = old.current_model(), old.videos()[0]
    before = old.predictions.read_frames(model.id, video).table
    shutil.rmtree(old.predictions.folder / model.id)
    local.predict(old, [video])
    tables = before, old.predictions.read_frames(model.id, video).table
    then, now = (table.spread(table.xy, range(video.info.frames), before.tracks) for table in tables)
    assert np.nanmedian(np.abs(now - then)) < 1
