from itertools import pairwise

import numpy as np
import pytest

from core.evaluation.splitting import assign_videos
from core.media.video import VideoReader
from core.pose.labels import FrameLabels
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.pose.splits import Split
from core.project.project import Project
from core.review.queue import load_queue, mark_done, new_queue, suggest
from tests.helpers import add_model, frames_of, imported, pose, write_numbered


@pytest.fixture
def videos(project, tmp_path):
    project.set_skeleton(load_skeleton("mouse"))
    clips = (
        write_numbered(tmp_path / f"{name}.mp4", 80, options={"g": "4"}, first=80 * n) for n, name in enumerate("abc")
    )
    imported(project, *clips)
    assign_videos(project, [project.videos()[2].id], Split.TEST)
    return project.videos()


def test_before_a_model_it_takes_turns_over_the_videos_and_decodes_only_keyframes(project, videos, monkeypatch):
    project.put_labels("Label", videos[0].id, frames_of(range(0, 40)))
    read, cheap = VideoReader.read, []
    monkeypatch.setattr(VideoReader, "read", lambda self, n: cheap.append(n in self.cheap_frames()) or read(self, n))
    entries = suggest(project, 8)
    assert len({entry.key for entry in entries}) == 8 and all(cheap)
    assert {entry.video for entry in entries} == {videos[0].id, videos[1].id}
    assert all(first.video != second.video for first, second in pairwise(entries))
    assert all(entry.frame >= 40 for entry in entries if entry.video == videos[0].id)


def test_after_a_model_the_worst_come_first_spaced_out_and_never_from_the_test_set(project, videos):
    model = add_model(project)
    for video in videos:
        found = Predictions(np.tile(pose().xy, (80, 1, 1, 1)), np.full((80, 1, 4), 0.99), np.zeros(80, bool))
        found.confidence[30:34, 0, 3] = (0.5, 0.1, 0.5, 0.5)
        found.xy[60, 0] += 25 * (video != videos[0])
        project.predictions.write(model.id, video, 0, found)
    project.put_labels("Label", videos[1].id, frames_of(range(28, 36)))
    first, second, *rest = suggest(project, 20)
    assert (first.key, first.reason) == ((videos[1].id, 60), "nose jumps")
    assert (second.key, second.keypoint) == ((videos[0].id, 31), 3)
    assert {entry.video for entry in rest} == {videos[0].id, videos[1].id}
    frames = sorted(entry.frame for entry in (second, *rest) if entry.video == videos[0].id)
    assert min(np.diff(frames)) > 12


def test_progress_is_kept_and_a_reviewed_label_is_doubted_again_only_if_it_changes(project, videos):
    def doubted():
        return [entry.frame for entry in suggest(project, 4) if entry.reason.startswith("Label")]

    odd = {70: FrameLabels((pose(pose().xy[[0, 2, 1, 3]]),))}
    project.put_labels("Label", videos[0].id, frames_of(range(50)) | odd)
    assert doubted() == [70]
    new_queue(project, suggest(project, 4))
    mark_done(project, (videos[0].id, 70))
    with Project(project.folder) as reopened:
        assert [entry.done for entry in load_queue(reopened).entries] == [True, False, False, False]
    assert doubted() == []
    project.put_labels("Label", videos[0].id, {70: FrameLabels((pose(pose().xy[[0, 2, 1, 3]], shift=1),))})
    assert doubted() == [70]


def test_each_animal_gets_its_entry_and_a_missing_one_that_was_looked_at_is_not_listed_again(project, videos):
    xy = np.tile(np.stack([pose().xy, pose().xy + (30, 0)]), (80, 1, 1, 1))
    found = Predictions(xy, np.ones((80, 2, 4)), np.zeros(80, bool))
    found.xy[20:26, 1], found.confidence[22:25, 0, 3] = np.nan, 0.1
    project.predictions.write(add_model(project).id, videos[0], 0, found)
    missing, unsure = suggest(project, 20)
    assert (missing.frame, missing.track, missing.centre) == (20, 2, (40, 25)) and (unsure.frame, unsure.track) == (
        22,
        1,
    )
    mark_done(project, missing.key)
    assert suggest(project, 20) == [unsure]
