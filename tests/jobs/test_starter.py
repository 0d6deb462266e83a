"""The starter: proposals with no labels, and training from a few."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from core.errors import TleapError, WeightsUnavailableError
from core.evaluation.splitting import assign_videos
from core.jobs import local, messages
from core.jobs.prepare import prepare_training
from core.learning.backends import weights
from core.learning.inference.instances import Instance
from core.learning.training import few_labels
from core.learning.training.proposals import choose_runs, consistent_poses
from core.media.writing import write_video
from core.pose import networks
from core.pose.figures import drawn_figure
from core.pose.labels import FrameLabels
from core.pose.models import TrainSettings
from core.pose.naming import guess_skeleton
from core.pose.presets import load_skeleton
from core.pose.splits import Split
from core.project import starter
from core.synthetic.clips import Walk, write_walk
from tests.helpers import SMALL, frames_of, imported, pose, write_numbered

pytestmark = pytest.mark.starter
COW = load_skeleton("cow")


def test_the_shipped_heads_are_small_and_hold_no_encoder():
    assert sum(path.stat().st_size for path in starter.FOLDER.iterdir()) < 5e6


def test_it_knows_nine_of_the_cows_points_and_nothing_of_a_mouse():
    names = load_skeleton("quadruped").names
    known = {own: names[n] for own, n in zip(COW.names, starter.known_keypoints(COW), strict=True) if n is not None}
    assert len(known) == 9
    assert (known["Nose"], known["LH carpal"], known["RF hoof"]) == ("mouth", "l_hind_hock", "r_fore_foot")
    assert not starter.knows(load_skeleton("mouse"))
    assert not starter.knows(guess_skeleton("fish", ["snout", "eye", "fin", "tail"]))


def test_the_encoder_gives_what_its_authors_published():
    """Four features of its last layer for a picture of ramps, from the transformers library's Dinov2Model."""
    model = weights.load_model(starter.starter_card(COW, []), starter.WEIGHTS)
    ramp = torch.linspace(0, 255, 518)
    picture = torch.stack([ramp.expand(518, -1), ramp[:, None].expand(-1, 518), torch.full((518, 518), 90.0)])
    features = model.pose.encoder(picture[None])[0, 10, 20, -384:]
    assert features[:4].tolist() == pytest.approx([0.983, -0.022, -0.423, -0.595], abs=0.01)


def test_its_encoder_tells_a_scene_from_another_better_than_from_its_own_next_frame(project, tmp_path):
    first, second, *_ = (image for image, _ in Walk(1, frames=40, size=SMALL))
    write_video(tmp_path / "a.mp4", [first, second, Walk(50, size=SMALL).scene], 25)
    imported(project, tmp_path / "a.mp4")
    (video,) = project.videos()
    keys = tuple((video.id, frame) for frame in range(3))
    described = local.describe(messages.DescribeJob(project.found_media([video]), keys, None))
    own, following, other = (described[key].features for key in keys)
    assert 0 < np.linalg.norm(own - following) < np.linalg.norm(own - other)


def test_with_no_labels_it_finds_a_cow_that_it_never_saw_and_none_in_an_empty_pen(project, data, tmp_path):
    project.set_skeleton(load_skeleton("quadruped"))
    imported(project, data / "cattle-chute" / "seq40.xml")
    unseen = project.find_videos("seq40.mp4")
    assign_videos(project, [unseen[0].id], Split.TEST)
    write_video(tmp_path / "pen.mp4", [Walk(50, size=SMALL).scene] * 2, 25)
    imported(project, tmp_path / "pen.mp4")
    (pen,) = project.find_videos("pen.mp4")
    assert local.predict(project, [pen]) == []
    card = project.current_model()
    assert card.only_proposes and not len(project.predictions.read_frames(card.id, pen).table)
    _, (score,) = local.evaluate(project)
    assert score.errors.pck(0.5) > 85


def test_a_few_labels_adapt_it_and_it_then_teaches_fast_without_storing_a_label(project, tmp_path, monkeypatch):
    (clips := tmp_path / "clips").mkdir()
    write_walk(Walk(1, frames=40, size=SMALL), clips / "labelled.mp4", 20)
    write_walk(Walk(2, frames=40, size=SMALL), clips / "other.mp4", None)
    imported(project, clips)
    events = []
    labelled = sum(project.labelled_counts().values())
    for name, steps in (("fast", 2), ("starter", 3)):
        spec = replace(networks.NETWORKS[name], usual_steps=lambda _, steps=steps: steps)
        monkeypatch.setitem(networks.NETWORKS, name, spec)
    monkeypatch.setattr(few_labels, "_MANY_VIDEO_FRAMES", 30)
    monkeypatch.setattr(few_labels, "_PROPOSED_FRAMES", 6)
    monkeypatch.setattr("core.learning.training.proposals._LEAST_SHARE", 0)
    monkeypatch.setattr("core.learning.training.run.DEFAULT_PRESENCE", 0)
    student = local.train(project, TrainSettings(context=False), listen=events.append)
    teacher, last = (event.card for event in events if isinstance(event, messages.ModelReady))
    assert teacher.is_starter and not teacher.only_proposes and teacher.frames == labelled
    assert last == student == project.current_model() and student.settings.model == "fast"
    assert student.proposed_frames > 0 and student.frames == labelled + student.proposed_frames
    assert sum(project.labelled_counts().values()) == labelled and project.undo_title().startswith("Import")


@pytest.fixture
def mice(project, tmp_path):
    project.set_skeleton(load_skeleton("mouse"))
    imported(project, write_numbered(tmp_path / "a.mp4", 200), write_numbered(tmp_path / "b.mp4", 20, first=30))
    return project


@pytest.mark.parametrize(
    ("skeleton", "frames", "settings", "from_starter", "validated"),
    [
        ("mouse", 1, TrainSettings(), True, False),
        ("mouse", 5, TrainSettings(), True, False),
        ("mouse", 20, TrainSettings(), False, True),
        ("mouse", 20, TrainSettings("starter"), True, True),
        ("cow", 10, TrainSettings(minutes=1), True, False),
        ("cow", 40, TrainSettings(), True, True),
        ("cow", 20, TrainSettings(starter=False), False, True),
        ("cow", 20, TrainSettings(pretrained=False), False, True),
    ],
)
def test_which_trainings_begin_with_the_starter(project, tmp_path, skeleton, frames, settings, from_starter, validated):
    project.set_skeleton(chosen := load_skeleton(skeleton))
    imported(project, write_numbered(tmp_path / "a.mp4", 200))
    labels = FrameLabels((pose(drawn_figure(chosen).xy),))
    project.put_labels("Label", project.videos()[0].id, dict.fromkeys(range(0, 5 * frames, 5), labels))
    job = prepare_training(project, settings)
    assert (job.from_starter, bool(job.snapshot.validation)) == (from_starter, validated)


def test_it_never_proposes_on_held_out_or_labelled_frames(mice):
    labelled, tested = mice.videos()
    mice.put_labels("Label", labelled.id, frames_of(range(0, 200, 10)))
    assign_videos(mice, [tested.id], Split.TEST)
    snapshot = prepare_training(mice, TrainSettings("starter")).snapshot
    frames = [(video, frame) for video, run in choose_runs(snapshot, 300) for frame in run]
    membership = mice.videos()[0].membership
    assert len(frames) == len(set(frames)) > 90 and {video for video, _ in frames} == {labelled.id}
    assert all(frame % 10 and membership.of(frame) == Split.TRAIN for _, frame in frames)


def test_only_points_that_are_sure_and_move_smoothly_are_taught():
    xy = np.arange(3)[:, None, None] * 4.0 + np.arange(12).reshape(6, 2) * 10
    confidence = np.full((3, 6), 0.9)
    xy[1, 0] += 30
    confidence[2, 1] = 0.4
    poses = consistent_poses([Instance(*values, 100, 1) for values in zip(xy, confidence, strict=True)])
    assert [np.flatnonzero(~pose.trained).tolist() for pose in poses] == [[0], [0], [0, 1]]
    assert not any(pose.scored.any() for pose in poses)
    assert consistent_poses([Instance(points, np.full(6, 0.3), 100, 1) for points in xy]) == []


def test_without_the_encoder_it_says_so_once_and_trains_as_usual(mice, monkeypatch):
    def refuse(_):
        raise WeightsUnavailableError("no network")

    asked = []
    monkeypatch.setattr(weights, "download", refuse)
    monkeypatch.setattr(few_labels, "train_model", lambda snapshot, settings, *_, **__: asked.append(settings))
    mice.put_labels("Label", mice.videos()[0].id, frames_of(range(0, 50, 10)))
    events = []
    with pytest.raises(TleapError, match="no new model"):
        local.train(mice, listen=events.append)
    (warning,) = (event.message for event in events if isinstance(event, messages.Warned))
    assert "without the starter" in warning and "no network" in warning and asked == [TrainSettings()]
