import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog

from core.pose.presets import load_skeleton
from core.synthetic.cow import Gait
from core.synthetic.walks import trajectory
from tests.helpers import MOUSE, imported, write_dlc_animals, write_dlc_predictions, write_numbered


def opened(hands, window, project):
    window.open_project(project.folder)
    hands.key(Qt.Key.Key_4, Qt.KeyboardModifier.ControlModifier)
    hands.wait(lambda: window.studio.analysis.complete and window.studio.analysis.detail)
    return window.workspace.analysis_page, window.studio.analysis


def test_footfalls_and_figures_lead_to_their_frames_and_the_table_is_exported(
    hands, window, project, tmp_path, monkeypatch
):
    for seed in range(2):
        xy = trajectory(Gait.random(np.random.default_rng(seed)), np.arange(150) / 30)
        write_dlc_predictions(tmp_path / "in" / f"cow{seed}DLC_net.csv", xy, load_skeleton("cow").names)
    imported(project, tmp_path / "in")
    page, analysis = opened(hands, window, project)
    assert "frame rate is unknown" in page.figures.reason.text()
    page.settings.numbers["fps"].setValue(30)
    hands.wait(lambda: analysis.complete and not page.figures.reason.isVisible())
    stance = analysis.detail.measures.events["Left fore"][1]
    hands.click(page.strip, QPoint(round(page.strip.x_of(stance[5])), 25))
    assert window.player.selection == stance
    hands.click_row(page.figures.table, 0)
    hands.at_frame(analysis.detail.row.figures[0].frames.start)

    hands.click(page.scope, page.scope.tabRect(1).center())
    table = page.herd.table
    hands.wait(lambda: table.model.rowCount() == 2)
    cell = table.model.index(1, table.model.columns.index("stride_length_hl"))
    hands.click(table.view.viewport(), table.view.visualRect(cell).center())
    assert window.session.video.name == "cow1" and window.player.selection == analysis.rows[1].figures[0].frames
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "t.csv"), ""))
    hands.click(page.export_button)
    hands.wait((tmp_path / "t.csv").exists)
    assert ",back_posture," in (tmp_path / "t.csv").read_text()


def test_the_herd_table_opens_on_five_figures_and_is_searched_and_sorted(hands, window, project, tmp_path):
    for seed, frames in ((10, 150), (2, 150), (3, 5)):
        xy = trajectory(Gait.random(np.random.default_rng(seed)), np.arange(frames) / 30)
        write_dlc_predictions(tmp_path / "in" / f"cow{seed}DLC_net.csv", xy, load_skeleton("cow").names)
    imported(project, tmp_path / "in")
    page, analysis = opened(hands, window, project)
    page.scope.setCurrentIndex(1)
    table, header = page.herd.table, page.herd.table.view.horizontalHeader()

    def names():
        return [row.video.name for row in table.model.rows]

    hands.wait(lambda: names() == ["cow2", "cow3", "cow10"])
    assert table.model.index(1, table.model.columns.index("Quality")).data() == "Not measurable"
    assert len(set(table.model.columns) & set(table.model.headings)) == 5
    backs = {row.video.name: own.value for row in analysis.rows for own in row.figures if own.column == "back_posture"}
    heading = QPoint(header.sectionViewportPosition(table.model.columns.index("back_posture")) + 20, 8)
    for backwards in (False, True):
        hands.click(header.viewport(), heading)
        assert names() == [*sorted(backs, key=backs.get, reverse=backwards), "cow3"]
    table.every.click()
    assert set(table.model.headings) < set(table.model.columns) and table.model.sorted_by == "back_posture"
    hands.qtbot.keyClicks(table.search, "COW1")
    assert names() == ["cow10"] and table.count.text() == "1 of 3 rows"
    hands.wait(table.view.horizontalScrollBar().maximum)
    table.view.horizontalScrollBar().setValue(900)
    hands.click_row(table.names, 0)
    assert window.session.video.name == "cow10"


def test_an_arena_and_a_zone_are_drawn_measured_copied_and_undone(hands, window, project, tmp_path):
    walk = np.array(list(MOUSE.values())) / 4 + np.arange(50)[:, None, None] * (1.0, 0) + (4, 18)
    for number in range(2):
        write_numbered(tmp_path / "in" / f"m{number}.mp4", 50, first=number)
        write_dlc_predictions(tmp_path / "in" / f"m{number}DLC_net.csv", walk)
    imported(project, tmp_path / "in")
    page, analysis = opened(hands, window, project)
    page.side.setCurrentIndex(2)

    def draw(button, *corners):
        hands.click(button)
        for corner in corners:
            hands.click(page.view, QPointF(*page.view.to_screen(np.array(corner))).toPoint())

    def entries():
        return [{own.column: own.value for own in row.figures if "entries" in own.column} for row in analysis.rows]

    draw(page.scene.arena_button, (2, 2), (62, 2), (62, 46), (2, 46))
    draw(page.scene.zone_button, (30, 10), (40, 10), (35, 40), (30, 10))
    hands.dialog(QInputDialog).accept()
    page.scene.copy_menu.actions()[0].trigger()
    hands.wait(lambda: entries() == [{"centre_entries": 1, "wall_entries": 2, "zone_1_entries": 1}] * 2)
    header, rows = page.view.chart_data()
    assert [len(own) for own in rows] == [len(header)] * 50
    hands.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    hands.wait(lambda: analysis.complete and entries()[1] == {})


def test_a_pair_is_chosen_and_its_episodes_lead_to_their_frames(hands, window, project, tmp_path):
    still = np.repeat([list(MOUSE.values())], 50, axis=0) / 4 + (30, 2)
    coming = still + np.linspace(29, 11, 50)[:, None, None] * (0, 1)
    write_dlc_animals(tmp_path / "aDLC_net.csv", {"Ann": still, "Bob": coming})
    imported(project, write_numbered(tmp_path / "a.mp4", 50), tmp_path / "aDLC_net.csv")
    page, analysis = opened(hands, window, project)
    for chooser, label in ((page.kind, "Ann to Bob"), (page.animal, "Bob to Ann")):
        hands.qtbot.keyClick(chooser, Qt.Key.Key_Down)
        hands.wait(lambda label=label: analysis.complete and analysis.detail and analysis.detail.row.label == label)
    (sniff,) = analysis.detail.measures.events["Nose to tail"]
    hands.click_row(
        page.figures.table, [own.column for own in analysis.detail.row.figures].index("nose_to_tail_time_s")
    )
    assert window.player.selection == sniff and sniff.stop == 50
