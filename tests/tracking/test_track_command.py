"""Linking in a project: by the command, in Python, and after predicting."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import tleap
from core.cli.main import app
from core.jobs import local
from core.jobs.linking import frames_to_sample, link_videos
from core.jobs.prepare import prepare_prediction
from core.jobs.prepare_linking import prepare_linking
from core.pose.detections import Detections
from core.pose.labels import FrameLabels
from core.pose.presets import load_skeleton
from core.pose.tracks import UNTRACKED, Track, track_id
from core.project.poses import VideoPoses
from core.project.project import Project
from core.synthetic.pen import Pen
from tests.helpers import add_model, imported, pose

PEN = Pen(3, 3, 150)


@pytest.fixture(scope="module")
def pen_video(tmp_path_factory):
    PEN.write(path := tmp_path_factory.mktemp("pen") / "pen.mp4")
    return path


@pytest.fixture
def video(project, pen_video, tmp_path):
    project.set_skeleton(load_skeleton("mouse"))
    imported(project, shutil.copy(pen_video, tmp_path))
    (video,) = project.videos()
    store_untracked(project, add_model(project).id, video, PEN.detections()[0])
    return video


def store_untracked(project, model, video, table):
    done = np.ones(video.info.frames, bool)
    project.predictions.write_part(model, video, Detections(range(len(done)), table, ~done, done))


def names(project, video):
    return [track.name for track in VideoPoses(project, video, project.predictors().of(video).id).tracks]


def test_the_command_links_and_remembers_the_number_of_animals(project, video):
    def run(*options):
        return CliRunner().invoke(app, ["track", str(project.folder), *options], catch_exceptions=False).stdout

    assert run().startswith("pen.mp4: 3 tracks, ")
    assert names(project, video) == ["animal1", "animal2", "animal3"]
    assert "2 tracks" in run("pen", "--animals", "2") and "2 tracks" in run()
    assert "3 tracks" in run("--animals", "0")
    with pytest.raises(tleap.TleapError, match="from 1 to 100"):
        run("--animals", "-1")


def test_a_labelled_name_is_kept_and_the_video_is_not_needed(project, video, tmp_path):
    table, animal = PEN.detections()
    bella, row = Track(track_id("Bella"), "Bella", "#ffffff"), np.flatnonzero(animal == 1)[40]
    project.put_tracks("Name", video.id, [bella])
    label = replace(pose(table.xy[row] + 1), track=bella.id)
    project.put_labels("Label", video.id, {int(table.frame[row]): FrameLabels((label,))})
    (tmp_path / "pen.mp4").unlink()
    assert tleap.track(project, progress=False).tracks.tolist() == [3]
    shown = VideoPoses(project, video, "model").detections(range(PEN.frames))
    assert np.mean(shown.track[animal == 1] == bella.id) > 0.95


def test_a_stopped_linking_stores_nothing_and_the_next_prediction_makes_up_for_it(project, video):
    link_videos(prepare_linking(project, [video]), lambda _: None, lambda: True)
    assert not names(project, video)
    job = prepare_prediction(project, project.require_model(), [video])
    link_videos(job.linking, lambda _: None, lambda: False)
    assert len(names(project, video)) == 3
    assert not prepare_prediction(project, project.require_model(), [video]).videos


def test_predict_links_untracked_detections(trained, tmp_path):
    with Project(shutil.copytree(trained, tmp_path / "copy")) as project:
        model, video = project.require_model(), project.videos()[0]
        local.predict(project, [video])
        assert project.predictions.links(model.id, video) is None  # the model follows one animal by itself
        table = project.predictions.read_frames(model.id, video).table
        store_untracked(project, model.id, video, replace(table, track=np.full(len(table), UNTRACKED)))
        assert not local.predict(project, [video])
        assert names(project, video) == ["animal"]


def test_a_video_without_predictions_is_refused(project, pen_video):
    imported(project, pen_video)
    with pytest.raises(tleap.TleapError, match="no video has predictions"):
        tleap.track(project)
    with pytest.raises(tleap.TleapError, match=r"pen\.mp4: it has no predictions"):
        tleap.track(project, "pen")


def test_imported_predictions_are_linked_again_without_their_video(project, data, tmp_path):
    imported(project, shutil.copy(data / "several-animals" / "mice" / "pair_sleap_tracked.slp", tmp_path))
    before = names(project, video := project.videos()[0])
    assert tleap.track(project, animals=2, progress=False).tracks.tolist() == [2]
    assert names(project, video) == before


@pytest.mark.parametrize("group", [1, 30, 250, 10**6])
def test_a_long_video_has_few_of_its_frames_decoded(group):
    frames = np.array(frames_to_sample(range(0, 108_000, group), 108_000))
    assert 700 < len(frames) <= 1200 and (np.diff(frames) > 0).all() and frames[-1] < 108_000
    assert sum(frames[frames // group == n].max() % group + 1 for n in np.unique(frames // group)) <= 3600
