"""The starter and travelling models in the window. No worker runs: the tests give its answers."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox
from safetensors.numpy import save_file

from core.errors import WeightsUnavailableError
from core.jobs import messages, starting
from core.jobs.worker import Worker
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.project.project import Project
from core.review.queue import ReviewItem
from tests.helpers import add_model, imported, write_dlc_predictions, write_numbered
from tleap_gui.state import jobs, starter
from tleap_gui.views.dialogs.new_project import NewProjectDialog
from tleap_gui.views.training.next_step import NextStep

COW = load_skeleton("cow")


@pytest.fixture(autouse=True)
def without_starter(monkeypatch):
    """Only its download is left out."""
    monkeypatch.setattr(starter, "_REST_MS", 0)
    for module in (starter, starting):
        monkeypatch.setattr(module, "download", lambda *_: None)


@pytest.fixture(autouse=True)
def submitted(monkeypatch):
    found = []
    monkeypatch.setattr(Worker, "start", lambda _: None)
    monkeypatch.setattr(Worker, "submit", lambda _, job: found.append(job))
    return found


@pytest.fixture
def clips(project, tmp_path):
    imported(project, write_numbered(tmp_path / "a.mp4", 60), write_numbered(tmp_path / "b.mp4", 60, first=60))
    return project


def open_with_proposal(window, hands, project, submitted):
    project.set_skeleton(COW)
    window.open_project(project.folder)
    hands.wait(lambda: submitted)
    (job,) = submitted
    assert isinstance(job, messages.FrameJob), "the frame on screen goes first"
    found = Predictions.none(1, len(COW))
    known = [output is not None for output in job.model.outputs]
    found.xy[0, 0, known], found.confidence[0, 0, known] = np.linspace((5, 5), (60, 40), sum(known)), 0.9
    for event in (messages.FrameReady(job.model.id, job.video, 0, found), messages.Finished()):
        window.studio.live._on_event(job, event)
    hands.wait(lambda: isinstance(submitted[-1], messages.PredictJob))
    return window.findChild(NextStep)


def test_proposals_say_what_they_are_and_a_click_places_an_unknown_keypoint(window, hands, clips, submitted):
    advice = open_with_proposal(window, hands, clips, submitted)
    assert "proposes" in advice.text.text() and "8 keypoints" in advice.text.text()
    assert not window.workspace.training.notice.isVisible() and window.workspace.training.train_button.text() == "Train"
    hands.click(window.canvas, hands.on_screen(np.array([50, 8])))
    assert hands.stored(0).poses[0].labelled.tolist() == [name == "LF fetlock" for name in COW.names]


def test_the_starter_predicts_only_the_beginning_of_the_open_video(window, hands, clips, submitted, monkeypatch):
    monkeypatch.setattr(jobs, "UNASKED_FRAMES", 32)
    open_with_proposal(window, hands, clips, submitted)
    queue, job = window.studio.jobs, submitted[-1]
    queue._on_event(job, messages.PredictProgress("a.mp4", 16, 60))
    assert not queue.stopping and not queue.queue
    queue._on_event(job, messages.PredictProgress("a.mp4", 32, 60))
    assert queue.stopping
    queue._on_event(job, messages.Finished())
    queue.predict(job.model, clips.videos())
    assert not queue.busy
    window.commands["predict"].trigger()
    assert queue.running.most_frames is None and len(queue.queue) == 1


def test_the_next_frame_of_the_queue_has_its_pose_before_it_is_opened(window, hands, clips, submitted):
    open_with_proposal(window, hands, clips, submitted)
    (first, second), review, live = clips.videos(), window.studio.review, window.studio.live
    review.visit_worst_frames([ReviewItem(first.id, 0, ""), ReviewItem(second.id, 9, "")])
    live._ask()
    job = submitted[-1]
    assert (job.video, job.frame) == (second.id, 9)
    live._on_event(job, messages.FrameReady(job.model.id, job.video, 9, Predictions.none(1, len(COW))))
    review.step(1)
    hands.wait(lambda: window.studio.predicted.at(9) is not None)


@pytest.mark.starter
def test_one_label_trains_and_each_of_two_models_is_shown(window, hands, clips, submitted):
    advice = open_with_proposal(window, hands, clips, submitted)
    queue, panel, proposer = window.studio.jobs, window.workspace.training, window.session.model
    window.editor.accept()
    assert advice.buttons[1].text() == "Train on my labels"
    hands.click(advice.buttons[1])
    queue._on_event(submitted[-1], messages.Finished())
    hands.wait(lambda: isinstance(submitted[-1], messages.TrainJob))
    job = submitted[-1]
    assert job.from_starter and panel.status.text().startswith("Adapting the starter.")
    adapted = replace(proposer, id="adapted", steps_left=50)
    clips.models.add(adapted, lambda path: path.touch())
    queue._on_event(job, messages.ModelReady(adapted))
    assert panel.status.text().startswith("Training a faster model.") and "adapted to your" in advice.text.text()
    assert not queue.queue and window.session.model_title("adapted") == "Model 1"
    queue._on_event(job, messages.Finished())
    submitted.clear()
    hands.click(panel.notice.go_on_button)
    hands.wait(lambda: any(isinstance(own, messages.TrainJob) and own.from_starter for own in submitted))


def test_keypoints_are_adopted_only_when_asked(window, hands, clips):
    window.open_project(clips.folder)
    hands.at_frame(0)
    assert clips.skeleton() is None and not window.studio.starter.fetching
    hands.click(window.findChild(NextStep).buttons[0])
    hands.wait(lambda: window.session.model)
    assert clips.skeleton() == COW and window.session.model.only_proposes


def test_imported_predictions_stay_in_view_whichever_came_first(window, hands, clips, tmp_path):
    clips.set_skeleton(COW)
    proposer = starting.model_or_starter(clips)
    imported(clips, write_dlc_predictions(tmp_path / "aDLC_net.csv", np.ones((60, len(COW), 2)), COW.names))
    window.open_project(clips.folder)
    assert window.session.shown_model == window.session.predictors.shown == window.session.predictors.imported[0]
    window.session.make_current(proposer.id)
    assert window.session.shown_model == proposer


def test_without_a_network_it_says_so_once(window, hands, clips, monkeypatch):
    tries = []

    def fail(*_):
        tries.append(1)
        raise WeightsUnavailableError("No network.")

    monkeypatch.setattr(starter, "download", fail)
    clips.set_skeleton(COW)
    window.open_project(clips.folder)
    advice = window.findChild(NextStep)
    hands.wait(lambda: "cannot be downloaded" in advice.text.text())
    hands.click(advice.close_button)
    window.session.open_neighbour(1)
    hands.wait(lambda: window.editor.editable)
    assert advice.text.text().startswith("No frame is labelled yet")
    assert tries == [1] and not window.findChildren(QMessageBox)


def test_an_exported_model_starts_a_project_when_it_is_dropped(window, hands, clips, tmp_path, monkeypatch):
    clips.set_skeleton(COW)
    save_file({"weight": np.ones(3)}, clips.models.weights(add_model(clips).id))
    window.open_project(clips.folder)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "cows"), ""))
    window.commands["export_model"].trigger()
    hands.wait((file := tmp_path / "cows.tleap-model").exists)
    window.close_project()
    hands.drop(file)
    dialog = hands.dialog(NewProjectDialog)
    dialog.place.setText(str(tmp_path))
    hands.click(dialog.create_button)
    assert window.session.skeleton == COW and window.session.model.id.startswith("from-file")
    with Project(tmp_path / "My project") as project:
        assert not project.videos()
