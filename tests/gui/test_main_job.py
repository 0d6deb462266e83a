"""Import, play, correct, train, retrain and evaluate, with real events and a real worker."""

import multiprocessing
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMessageBox

from core.jobs.messages import ReadJob
from core.jobs.prepare import prepare_training
from core.jobs.worker import Worker
from core.pose.labels import Origin, State
from core.project.project import Project
from tests.helpers import BorrowingStore
from tleap_gui.views.dialogs.importing import ImportDialog

Key = Qt.Key
CTRL = Qt.KeyboardModifier.ControlModifier
NOSE = 12


@pytest.fixture
def head_start(copy, monkeypatch):
    """What a minute teaches depends on the machine. So the first training goes on from the tests' model for a few
    steps, and the second lasts until it is stopped."""
    lent = replace(copy.current_model(), trained_on={}, earlier_steps=10_000)

    def prepare(project, settings, **options):
        assert settings.minutes == 1
        job = prepare_training(project, replace(settings, minutes=None, schedule=1), **options)
        if job.parent:
            return job
        models = BorrowingStore(job.models.folder, copy.models.weights(lent.id))
        return replace(job, settings=replace(job.settings, schedule=0.015), models=models, parent=lent)

    monkeypatch.setattr("tleap_gui.state.jobs.prepare_training", prepare)


@pytest.mark.usefixtures("head_start")
def test_the_main_job(window, hands, project, cows):
    window.open_project(project.folder)
    import_and_play(window, hands, project, cows)
    train(window, hands)
    correct(window, hands)
    retrain_and_stop(window, hands)
    read_the_results(window, hands)
    try_bars(window, hands)
    window.close()
    assert not multiprocessing.active_children()
    with Project(project.folder) as reopened:
        assert list(reopened.marks(reopened.videos()[0].id)) == [20, 21]


def import_and_play(window, hands, project, cows):
    hands.drop(cows)
    dialog = hands.dialog(ImportDialog)
    hands.wait(lambda: dialog.preview.view.image and dialog.preview.view.labels.poses)
    assert "9 videos" in dialog.summary.text() and "Nose to Forehead" in dialog.skeleton_text.text()
    assert project.videos() == []
    hands.click(dialog.import_button)
    hands.wait(lambda: window.workspace.videos.count() == 9)

    hands.click_row(window.workspace.videos, 1)
    hands.at_frame(0)
    assert window.session.video.name == "cow1.mp4" and window.editor.pose.positioned.all()
    hands.key(Key.Key_Space)
    hands.at_frame(39)
    assert not window.player.playing
    hands.key(Key.Key_Left)
    hands.at_frame(38)
    hands.key(Key.Key_PageUp)
    hands.at_frame(0)


def train(window, hands):
    panel, jobs = window.workspace.training, window.studio.jobs
    hands.click(panel.budget)
    for key in (Key.Key_Down, Key.Key_Down, Key.Key_Down, Key.Key_Return):
        hands.qtbot.keyClick(panel.budget.view(), key)
    assert (panel.train_button.text(), panel.budget.value) == ("Train", 1)
    hands.click(panel.train_button)
    hands.wait(lambda: "%" in panel.pck_text.text(), 120)
    assert jobs.training and "left" in panel.status.text() and "error" in panel.loss_text.text()
    assert panel.device.text().startswith(("CPU", "GPU"))
    timeline = window.workspace.video_page.timeline
    hands.click(timeline, QPoint(round(timeline.x_of(20.5)), 10))
    hands.at_frame(20)
    hands.wait(lambda: window.session.model and not jobs.busy, 240)
    hands.wait(lambda: window.editor.predicted(0) and len(window.editor.poses) == 1)


def correct(window, hands):
    keypoints, predicted = window.workspace.video_page.keypoints, window.editor.pose.xy.copy()
    start = hands.on_screen(predicted[NOSE])
    hands.drag(start, start + QPoint(0, 12))
    (pose,) = hands.stored(20).poses
    assert np.flatnonzero(pose.trained).tolist() == [NOSE]
    assert window.canvas.to_screen(pose.xy[NOSE]) - window.canvas.to_screen(predicted[NOSE]) == pytest.approx(
        (0, 12), abs=0.01
    )
    assert keypoints.summary.text().startswith("1 of 17 points will be trained on")
    hands.key(Key.Key_Q)
    assert hands.stored(20).poses[0].state[NOSE] == State.OCCLUDED

    hands.key(Key.Key_Right)
    hands.at_frame(21)
    hands.key(Key.Key_Return)
    hands.at_frame(22)
    assert (hands.stored(21).poses[0].origin == Origin.ACCEPTED).all()
    hands.key(Key.Key_Z, CTRL)
    hands.at_frame(21)
    assert not hands.stored(21).poses
    hands.key(Key.Key_Y, CTRL)
    assert hands.stored(21).poses[0].trained.all()


def retrain_and_stop(window, hands):
    panel, first = window.workspace.training, window.session.model
    assert panel.train_button.text() == "Retrain on corrections"
    hands.click(panel.train_button)
    hands.wait(lambda: "left" in panel.status.text(), 120)
    hands.click(panel.stop_button)
    hands.wait(lambda: window.session.model != first and not window.studio.jobs.busy, 120)
    second = window.session.model
    assert (second.parent, second.new_frames) == (first.id, 2)
    written = {
        path.parent.name: path.stat().st_mtime_ns
        for path in window.session.project.folder.glob(f"predictions/{second.id}/*/*.h5")
    }
    assert len(written) == 9 and min(written, key=written.get) == window.session.video.id


def read_the_results(window, hands):
    page, tabs, results = window.workspace.results_page, window.workspace.tabs, window.studio.results
    hands.click(tabs.tabBar(), tabs.tabBar().tabRect(1).center())
    hands.wait(lambda: len(results.scores) == 2)
    score = results.scores[window.session.model.id]
    assert f"{score.errors.pck(0.2):.1f}%" in page.headline.text() and "test frames" in page.basis.text()
    assert page.compare.currentText() == "Model 1" and len(page.curve.plot.listDataItems()) == 2

    hands.qtbot.wait(50)
    hands.click(page.bars, page.bars.position_of(NOSE))
    rows = np.flatnonzero(score.errors.keypoint == NOSE)
    video, frame = score.errors.frames[score.errors.frame[rows[score.errors.relative[rows].argmax()]]]
    hands.at_frame(frame)
    assert window.workspace.on_video and window.session.video.id == video
    hands.wait(lambda: window.editor.selected == NOSE)
    assert "never train" in window.workspace.video_page.held_out.text()

    hands.key(Key.Key_2, CTRL)
    hands.click_row(page.models.table, 1)
    hands.click(page.models.make_current)
    assert window.session.project.current_model() == window.session.models[0]


def try_bars(window, hands):
    studio, page = window.studio, window.workspace.occlusion_page
    hands.key(Key.Key_1, CTRL)
    hands.wait(lambda: window.editor.prediction)
    hands.key(Key.Key_H)
    hands.wait(lambda: studio.live.heat, 120)
    assert studio.live.heat.maps.max(axis=(1, 2)) == pytest.approx(np.ones(17))
    hands.key(Key.Key_B)
    nose = window.editor.pose.xy[NOSE]
    hands.drag(hands.on_screen(nose - (25, 0)), hands.on_screen(nose + (25, 0)))
    hands.wait(lambda: studio.bars.prediction, 120)
    assert not np.allclose(studio.bars.prediction.xy[0], window.editor.prediction.table.xy, atol=0.1)

    hands.key(Key.Key_3, CTRL)
    for row in (0, 1, 2):
        hands.click_row(page.sets, row)
    hands.wait(lambda: len(page.grid.columns) == 2 and page.run_button.isEnabled())
    hands.click(page.run_button)
    hands.wait(lambda: not studio.jobs.busy, 240)  # the worker has a low priority, and other jobs may come first
    assert not window.findChildren(QMessageBox)
    hands.wait(lambda: page.grid.rows[0].cells[1][0].percent > 0)
    assert "too few frames" in page.chance.text() and "Against no bars" not in [row.title for row in page.grid.rows]
    assert page.grid.columns[1] == "Hind + fore + head" and not page.run_button.isEnabled()


def test_a_first_correction_reads_ahead_unseen_and_gives_way_to_other_jobs(
    window, hands, trained, tmp_path, monkeypatch
):
    submitted, submit = [], Worker.submit
    monkeypatch.setattr(Worker, "submit", lambda self, job: submitted.append(type(job)) or submit(self, job))
    window.open_project(shutil.copytree(trained, tmp_path / "copy"))
    copy = window.session.project
    jobs, model = window.studio.jobs, window.session.model
    hands.wait(lambda: window.studio.predicted.seen.all() and not jobs.busy, 120)
    window.player.seek(20)
    hands.at_frame(20)
    hands.key(Key.Key_Return)
    hands.wait(lambda: ReadJob in submitted)
    assert not jobs.busy
    hands.at_frame(21)
    hands.key(Key.Key_Return)
    jobs.predict_all()
    hands.wait(lambda: not jobs.busy, 120)
    assert submitted.count(ReadJob) == 1 and not any(copy.predictions.missing(model.id, v) for v in copy.videos())
