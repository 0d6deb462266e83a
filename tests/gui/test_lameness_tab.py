from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from core.analysis.settings import Settings, save_settings
from core.pose.presets import load_skeleton
from core.synthetic.cow import Gait
from core.synthetic.walks import trajectory
from tests.helpers import imported, write_dlc_predictions, write_numbered
from tleap_gui.views.lameness.dialogs import LearnDialog, ScoresDialog

LAME, SOUND = range(6), range(6, 12)


def opened(hands, window, project):
    window.open_project(project.folder)
    hands.key(Qt.Key.Key_6, Qt.KeyboardModifier.ControlModifier)
    lameness = window.studio.lameness
    hands.wait(lambda: not lameness.stale)
    return window.workspace.lameness_page, lameness


def test_scores_are_brought_and_learnt_and_a_sign_leads_to_its_stride(hands, window, project, tmp_path, monkeypatch):
    for number in range(13):
        gait = Gait.random(np.random.default_rng(number))
        gait = replace(gait, arch=0.01 * number + (0.2 if number in LAME else -0.1))
        xy = trajectory(gait, np.arange(110 if number < 12 else 5) / 30)
        write_dlc_predictions(tmp_path / "in" / f"v{number}DLC_net.csv", xy, load_skeleton("cow").names)
    imported(project, tmp_path / "in")
    save_settings(project, Settings(fps=30))
    page, lameness = opened(hands, window, project)
    cows = page.cows.model
    assert "how unusual" in page.statement.text() and "Not measured: 1 of 13" in page.overview.text()

    sheet = tmp_path / "scores.csv"
    sheet.write_text("Video;Tier;Note\n" + "".join(f"v{n};<b>{n};{3 if n in LAME else 1}\n" for n in (*LAME, *SOUND)))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(sheet), ""))
    hands.click(page.scores_button)
    dialog = hands.dialog(ScoresDialog)
    hands.wait(dialog.choosers["cow"].count)
    for name, heading in (("cow", "Tier"), ("score", "Note")):
        dialog.choosers[name].choose(heading)
        dialog.choosers[name].activated.emit(0)
    hands.click(dialog.go_button)
    hands.wait(lambda: any(cow.name == "<b>0" for cow in cows.cows))
    hands.click(page.learn_button)
    hands.click(hands.dialog(LearnDialog).go_button)
    hands.wait(lambda: cows.screening.trained, 90)
    assert {cow.name for cow in cows.cows[:6]} == {f"<b>{n}" for n in LAME}
    assert cows.cells(cows.cows[-1])[:2] == ("Video v12", "Not measured")
    assert "screening aid" in page.statement.text() and "had not learnt from" in page.statement.text()

    for text, names in (("<B>1", {"<b>1", "<b>10", "<b>11"}), ("v7", {"<b>7"})):
        page.cows.search.setText(text)
        assert {cow.name for cow in cows.cows} == names
    page.cows.search.clear()
    hands.click_row(page.cows.view, 1)
    shown = cows.cows[1].shown
    hands.click_row(page.cow.signs, len(shown.reasons) - 1)
    assert window.session.video.id == shown.video.id and window.player.loop == shown.reasons[-1].frames

    page.cow.score.selectAll()
    hands.qtbot.keyClicks(page.cow.score, "2,5")
    hands.click_row(page.cows.view, 2)
    tags = {video.id: video.tags.get("score") for video in window.session.videos.values()}
    assert [tags[cow.shown.video.id] for cow in cows.cows[1:3]] == ["2.5", "3"] and page.cow.score.text() == "3"

    pages = []
    monkeypatch.setattr(QDesktopServices, "openUrl", pages.append)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "list.html"), ""))
    hands.wait(lambda: not lameness.stale)
    hands.click(page.print_button)
    hands.wait(lambda: pages)
    text = (tmp_path / "list.html").read_text("utf-8")
    assert "&lt;b&gt;0" in text and "<b>0" not in text and "Arched back" in text and "screening aid" in text
    assert "v12" in text.split("<h2>Not measured")[1]

    page.cow.name.selectAll()
    hands.qtbot.keyClicks(page.cow.name, "Bess")
    on_screen = window.session.video.id
    window.close_project()
    assert [video.id for video in project.videos() if video.subject == "Bess"] == [on_screen]


def test_one_button_takes_a_folder_to_the_list(hands, window, copy, tmp_path, monkeypatch):
    write_numbered(tmp_path / "day" / "empty lane.mp4", 12)
    copy.remove_videos("Remove", [video.id for video in copy.videos()])
    window.open_project(copy.folder)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "day"))
    window.commands["screen"].trigger()
    studio, cows = window.studio, window.workspace.lameness_page.cows.model
    hands.wait(lambda: cows.cows and not studio.jobs.busy and not studio.lameness.stale, 120)
    (cow,) = cows.cows
    assert not copy.predictions.missing(copy.current_model().id, cow.shown.video)
    assert cow.name == "empty lane.mp4" and cow.value is None and "not predicted" not in cow.shown.problem
    page = window.workspace.lameness_page
    assert page.cows.isVisible() and page.cow.score.isEnabled() and "No animal can be ranked" in page.overview.text()
