"""What a project shows before it has videos, labels, a model or a test set."""

import numpy as np
from PySide6.QtWidgets import QMessageBox

from core.exchange import demo
from core.pose.presets import load_skeleton
from core.pose.splits import Split
from core.project.project import Project
from tests.helpers import imported, write_numbered
from tleap_gui.state.jobs import Jobs
from tleap_gui.views.demo_page import DemoPage
from tleap_gui.views.dialogs.importing import ImportDialog
from tleap_gui.views.training.next_step import NextStep


def offered(view):
    return [own.text() for own in view.buttons if own.isVisible()]


def cover_of(window, page):
    window.workspace.tabs.setCurrentWidget(page)
    return window.workspace.covers[page]


def test_the_demo_shows_its_cows_while_it_draws_them(window, hands, tmp_path, monkeypatch):
    trainings, shown = [], []
    monkeypatch.setattr(demo, "_CLIPS", 3)
    monkeypatch.setattr(demo, "_frames", lambda _: 4)
    monkeypatch.setattr(Jobs, "warm_up", lambda _: None)
    monkeypatch.setattr(Jobs, "train", lambda _, settings: trainings.append(settings))
    window.open_demo(tmp_path / "demo")
    page = window.workspace.shown
    assert isinstance(page, DemoPage) and page.isVisible()
    page.bar.valueChanged.connect(shown.append)
    hands.wait(lambda: trainings)
    assert page.picture.image and page.picture.labels.poses and len(shown) == 12 and shown == sorted(shown)
    assert window.canvas.isVisible() and window.workspace.videos.isVisible() and len(window.session.videos) == 3


def test_a_demo_that_fails_leaves_an_empty_project(window, hands, tmp_path, monkeypatch):
    monkeypatch.setattr(Jobs, "warm_up", lambda _: None)
    monkeypatch.setattr(demo, "write_walk", lambda *_: (tmp_path / "nowhere").read_text())
    window.open_demo(tmp_path / "demo")
    hands.dialog(QMessageBox).accept()
    assert window.workspace.empty.isVisible()


def test_an_empty_project_offers_the_import(window, hands, project):
    window.open_project(project.folder)
    hands.click(window.workspace.empty.buttons[0])
    hands.dialog(ImportDialog).reject()


def test_each_tab_says_what_it_lacks(window, hands, tmp_path):
    with Project.create(tmp_path / "p", load_skeleton("mouse")) as project:
        imported(project, write_numbered(tmp_path / "a.mp4", 60))
    window.open_project(project.folder)
    workspace, line = window.workspace, window.findChild(NextStep)
    hands.at_frame(0)
    assert offered(line)[0] == "Find frames to label"
    for page in workspace.covers:
        assert offered(cover_of(window, page).whole)[0] == "Find frames to label"

    workspace.tabs.setCurrentWidget(workspace.video_page)
    for frame in range(5):
        window.player.seek(frame)
        hands.at_frame(frame)
        hands.click(window.canvas, hands.on_screen(np.array([10, 5])))
        assert ("Train a model" in offered(line)) == (frame == 4)
    assert offered(cover_of(window, workspace.results_page).whole)[0] == "Train a model"
    analysis = cover_of(window, workspace.analysis_page)
    assert offered(analysis.line)[0] == "Train a model" and workspace.analysis_page.view.isVisible()


def test_a_model_without_a_test_set_leads_to_the_project_tab(window, hands, copy, monkeypatch):
    monkeypatch.setattr(Jobs, "predict", lambda *_, **__: None)
    window.open_project(copy.folder)
    workspace = window.workspace
    cover = cover_of(window, workspace.results_page)
    assert not (cover.line.isVisible() or cover.whole.isVisible())
    window.session.assign(list(window.session.videos), Split.TRAIN)
    hands.click(cover.line.buttons[0])
    assert workspace.project_page.isVisible()
