"""What the window says about a training and its model. The models are stored cards without weights."""

import re
from dataclasses import replace
from datetime import timedelta
from math import nan

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox, QPushButton

from core.jobs import messages
from core.jobs.worker import Worker
from core.pose.labels import FrameLabels
from core.pose.models import Comparison, TrainSettings
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.pose.splits import Split
from core.project.project import DATABASE, Project
from tests.helpers import add_model, imported, pose, write_numbered
from tleap_gui.state.live import LivePrediction
from tleap_gui.views.dialogs.exporting import ExportDialog

FRAMES = 60


@pytest.fixture
def submitted(monkeypatch):
    """The jobs that a worker would have been given."""
    jobs = []
    monkeypatch.setattr(Worker, "start", lambda _: None)
    monkeypatch.setattr(Worker, "submit", lambda _, job: jobs.append(job))
    monkeypatch.setattr(LivePrediction, "_ask", lambda _: None)
    return jobs


@pytest.fixture
def mice(tmp_path, submitted):
    """Two labelled clips, of which the second is the test set, and a model that has predicted both."""
    with Project.create(tmp_path / "mice", load_skeleton("mouse")) as project:
        imported(project, write_numbered(tmp_path / "a.mp4", FRAMES))
        imported(project, write_numbered(tmp_path / "b.mp4", FRAMES, first=FRAMES), split=Split.TEST)
        for video in project.videos():
            project.put_labels("Label", video.id, {n: FrameLabels((pose(),)) for n in range(10, FRAMES, 2)})
        predict(project, add_model(project))
        yield project


def predict(project, model, xy=None, confidence=0.9):
    xy = np.tile(pose().xy if xy is None else xy, (FRAMES, 1, 1, 1))
    found = Predictions(xy, np.broadcast_to(confidence, xy.shape[:3]), np.zeros(FRAMES, bool))
    for video in project.videos():
        project.predictions.write(model.id, video, 0, found)


def add_second(project, **facts):
    first = project.current_model()
    card = replace(first, id="second", created=first.created + timedelta(minutes=1), **facts)
    project.set_current_model(first.id)
    project.models.add(card, lambda path: path.touch())
    predict(project, card)
    return card


def start_training(window, hands, submitted, button):
    hands.click(button)
    hands.wait(lambda: submitted and isinstance(submitted[-1], messages.TrainJob))
    return submitted[-1]


def assert_no_nan(window):
    assert not [own.text() for own in window.findChildren(QLabel) if re.search(r"\b(nan|inf)\b", own.text())]


def test_training_runs_until_good_by_default_and_shows_the_time_left(window, hands, mice, submitted):
    window.open_project(mice.folder)
    panel, jobs = window.workspace.training, window.studio.jobs
    assert panel.budget.currentText() == "Until good" and not panel.notice.isVisible()
    job = start_training(window, hands, submitted, panel.train_button)
    assert job.settings.time_limit is None
    for left, text in {2: "5 seconds", 41: "40 seconds", 58: "1 minute", 200: "3 minutes", 11000: "3 hours"}.items():
        jobs._on_event(job, messages.TrainProgress(1, left, nan, nan))
        assert panel.status.text() == f"About {text} left"
        assert_no_nan(window)
    jobs._on_event(job, messages.TrainProgress(2, 9, 0.25, 80))
    assert panel.loss_text.text().endswith(": 0.25") and panel.pck_text.text().endswith("validation frames: 80.0%")
    assert panel.pck_text.isVisible()
    jobs._on_event(job, messages.Finished())
    assert not panel.pck_text.isVisible()


def test_the_advice_has_the_score_of_the_results_tab_and_opens_frames_to_correct(window, hands, mice):
    predict(mice, mice.current_model(), pose().xy + np.array([[50], [0], [0], [0]]), confidence=(0.2, 0.9, 0.9, 0.9))
    window.open_project(mice.folder)
    brief, page = window.workspace.training.advice, window.workspace.results_page
    hands.wait(brief.isVisible)
    assert brief.score.text().startswith("75.0% of keypoints are correct on 25 test frames")
    window.workspace.tabs.setCurrentWidget(page)
    hands.wait(lambda: page.headline.text().startswith("75.0%"))
    assert "unsure of nose" in page.advice.text.text() and not brief.isVisible()
    hands.click(page.advice.open_button)
    hands.wait(lambda: window.workspace.on_video and window.editor.selected == 0)
    assert {window.session.titles[own.video] for own in window.studio.review.entries} == {"a.mp4"}


def test_an_unfinished_model_says_so_and_goes_on_without_its_time_limit(window, hands, mice, submitted):
    card = add_second(mice, settings=TrainSettings(minutes=1), steps=100, steps_left=300)
    mice.set_current_model(card.id)
    window.open_project(mice.folder)
    notice = window.workspace.training.notice
    assert "unfinished" in notice.detail.text() and "25%" in notice.detail.text() and not notice.use_button.isVisible()
    job = start_training(window, hands, submitted, notice.go_on_button)
    assert job.parent == card and job.settings.time_limit is None and not notice.isVisible()


def test_a_clearly_worse_model_is_used_only_when_asked(window, hands, mice, submitted):
    window.open_project(mice.folder)
    panel, jobs = window.workspace.training, window.studio.jobs
    job = start_training(window, hands, submitted, panel.train_button)
    card = add_second(mice, worse_than=Comparison("model", 41, 96.5, 8))
    for event in (messages.ModelReady(card), messages.Finished()):
        jobs._on_event(job, event)
    assert window.session.model.id == mice.current_model().id == "model"
    assert "8 validation frames, it gets 56 fewer of every 100" in panel.notice.detail.text()
    assert not panel.notice.go_on_button.isVisible()
    hands.click(panel.notice.use_button)
    assert mice.current_model() == card and not panel.notice.isVisible()


def test_the_question_about_a_worse_model_survives_a_restart_until_it_is_answered(window, hands, mice):
    add_second(mice, worse_than=Comparison("model", 41, 96.5, 8))
    window.open_project(mice.folder)
    hands.click(window.workspace.training.notice.keep_button)
    assert not window.workspace.training.notice.isVisible()
    window.open_project(mice.folder)
    assert not window.workspace.training.notice.isVisible()
    assert window.session.model.id == "model" and len(window.session.models) == 2


def test_a_model_that_finds_nothing_scores_zero_and_shows_no_nan(window, hands, mice):
    predict(mice, mice.current_model(), np.full((4, 2), nan), 0)
    window.open_project(mice.folder)
    page, grid = window.workspace.results_page, window.workspace.occlusion_page.grid
    window.workspace.tabs.setCurrentWidget(page)
    hands.wait(lambda: page.headline.text().startswith("0.0%"))
    window.studio.occlusion.choose(["model"], [])
    window.workspace.tabs.setCurrentWidget(window.workspace.occlusion_page)
    hands.wait(lambda: grid.rows)
    assert_no_nan(window)
    texts = [value.text for row in (*page.bars.rows, *grid.rows) for cell in row.cells for value in cell]
    assert texts and not any("nan" in text for text in texts)


@pytest.mark.parametrize("needed", [1, 1000])
def test_p_values_have_a_row_only_with_enough_frames(window, hands, mice, monkeypatch, needed):
    monkeypatch.setattr("core.evaluation.statistics.FEWEST_STRETCHES", needed)
    predict(mice, mice.current_model())
    window.open_project(mice.folder)
    page = window.workspace.occlusion_page
    window.studio.occlusion.choose(["model"], [])
    window.workspace.tabs.setCurrentWidget(page)
    hands.wait(lambda: page.grid.rows)
    assert ("Against no bars" in [row.title for row in page.grid.rows]) == (needed == 1)
    assert ("too few frames" in page.chance.text()) == (needed == 1000)


def test_accepting_a_range_does_not_teach_unsure_points(window, hands, mice):
    predict(mice, mice.current_model(), confidence=(0.9, 0.49, 0.5, 0.1))
    window.open_project(mice.folder)
    hands.wait(lambda: window.editor.prediction)
    window.player.select(0, 3)
    hands.key(Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    hands.wait(lambda: hands.stored(3).poses)
    assert [hands.stored(n).poses[0].trained.tolist() for n in range(4)] == [[True, False, True, False]] * 4


def test_a_chart_replaces_no_file_of_the_project_and_asks_about_others(window, hands, mice, tmp_path, monkeypatch):
    window.open_project(mice.folder)
    page = window.workspace.results_page
    window.workspace.tabs.setCurrentWidget(page)
    hands.wait(lambda: page.bars.rows)

    def save_as(path):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), "Table (*.csv)"))
        hands.click(next(own for own in page.findChildren(QPushButton) if own.text() == "Save…"))
        return hands.dialog(QMessageBox)

    box = save_as(inside := mice.folder / "models" / "chart.csv")
    assert "keeps its own files there" in box.text() and not inside.exists()
    hands.answer(box, "OK")
    (notes := tmp_path / "notes.csv").write_text("mine")
    box = save_as(tmp_path / "notes")  # without the suffix, the system's dialog has not asked
    assert notes.read_text() == "mine"
    hands.answer(box, "Replace")
    hands.wait(lambda: "nose" in notes.read_text())


@pytest.mark.parametrize(("format_", "name"), [("mp4", "a.mp4"), ("csv", f"mice/{DATABASE}")])
def test_an_export_never_replaces_a_video_or_the_labels(window, hands, mice, tmp_path, format_, name):
    window.open_project(mice.folder)
    start = (path := tmp_path / name).read_bytes()[:16]
    window.export(format_)
    dialog = hands.dialog(ExportDialog)
    dialog.path.setText(str(path))
    hands.click(dialog.export_button)
    hands.wait(lambda: dialog.status.text() == "Nothing was exported.")
    assert "Choose another name" in dialog.notes.text() and not dialog.findChildren(QMessageBox)
    assert path.read_bytes()[:16] == start
