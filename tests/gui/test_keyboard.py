"""Everything can be reached without a mouse."""

import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QHeaderView,
    QLineEdit,
    QRadioButton,
    QScrollBar,
    QTabBar,
    QToolButton,
    QWidget,
)

from tleap_gui.commands import COMMANDS, MENUS
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.live import LivePrediction
from tleap_gui.views.help.opening import manual

Key, Modifier = Qt.Key, Qt.KeyboardModifier
CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar)
DIALOGS = "new import export skeleton train_fresh experiments backups keys"


@pytest.fixture
def opened(window, hands, copy, monkeypatch):
    """With a model, and no worker to run it."""
    monkeypatch.setattr(Jobs, "predict", lambda *_, **__: None)
    monkeypatch.setattr(LivePrediction, "_submit", lambda *_: None)
    window.open_project(copy.folder)
    hands.at_frame(0)
    activate(hands, window)


def activate(hands, top):
    top.activateWindow()
    hands.wait(top.isActiveWindow)


def press(hands, *keys, modifier=Modifier.NoModifier):
    for key in keys:
        hands.qtbot.keyClick(QApplication.focusWidget() or QApplication.activeWindow(), key, modifier)


def tab_stops(hands):
    """Once round. In a page of the manual, Tab stays until it has passed the links."""
    stops = []
    for _ in range(200):
        press(hands, Key.Key_Tab)
        if (widget := QApplication.focusWidget()) in stops[:-1]:
            break
        stops += [] if widget in stops else [widget]
        assert hands.window.tab_focus.ring.parent() is widget
    return stops


def tab_to(hands, widget):
    for _ in range(60):
        press(hands, Key.Key_Tab)
        if widget.hasFocus():
            return
    pytest.fail(f"Tab does not reach {widget}")


def describe(widget):
    owners = []
    while widget:
        owners.append(type(widget).__name__)
        widget = widget.parentWidget()
    return " in ".join(own for own in owners if own not in ("QWidget", "QStackedWidget"))


def faults(hands, top):
    """The controls on screen that Tab does not reach, or that have nothing for a screen reader to say."""
    activate(hands, top)
    stops, found = tab_stops(hands), set()
    commands = hands.window.commands.values()
    for own in top.findChildren(QWidget):
        if not (isinstance(own, CONTROLS) and own.isVisible() and own.isEnabled()) or own.window() is not top:
            continue
        if isinstance(own, QHeaderView | QScrollBar) or any(
            stop is not own and stop.isAncestorOf(own) for stop in stops
        ):
            continue  # a part of a control
        in_menu = isinstance(own, QToolButton) and own.defaultAction() in commands
        by_arrows = isinstance(own, QRadioButton) and set(stops) & set(own.parent().findChildren(QRadioButton))
        if not (own in stops or in_menu or by_arrows):
            found.add(f"no Tab stop: {describe(own)}")
        if isinstance(own, QAbstractButton) and not (own.text() or own.accessibleName()):
            found.add(f"no name: {describe(own)}")
    return found


def test_every_menu_has_a_letter_of_its_own_that_no_command_takes():
    letters = {f"Alt+{re.search('&(.)', title)[1].upper()}" for title in MENUS}
    assert len(letters) == len(MENUS) and not letters & {key for own in COMMANDS.values() for key in own.keys}


def test_tab_reaches_every_control(window, hands, opened):
    workspace, found = window.workspace, set()
    for number in range(workspace.tabs.count()):
        workspace.tabs.setCurrentIndex(number)
        workspace.lists.setCurrentIndex(number % workspace.lists.count())
        found |= faults(hands, window)
        for bar in workspace.shown.findChildren(QTabBar):
            for inner in (*range(1, bar.count()), 0):
                bar.setCurrentIndex(inner)
                found |= faults(hands, window)
    workspace.tabs.setCurrentIndex(0)
    window.commands["bars"].trigger()
    found |= faults(hands, window)
    for name in DIALOGS.split():
        window.commands[name].trigger()
        dialog = hands.dialog(QDialog)
        found |= faults(hands, dialog)
        dialog.reject()
    window.close_project()
    found |= faults(hands, window)
    window.commands["manual"].trigger()
    found |= faults(hands, manual())
    assert not found, "\n".join(sorted(found))


def test_a_control_with_the_ring_takes_the_videos_keys_until_escape(window, hands, opened):
    _, second, *_ = window.session.videos
    tab_to(hands, window.workspace.videos)
    press(hands, Key.Key_Down)
    assert window.session.video.id == second
    press(hands, Key.Key_F1)
    assert manual().page.source().fragment() == "videos-tags-and-the-test-set"
    activate(hands, window)
    press(hands, Key.Key_Escape, Key.Key_Right)
    hands.at_frame(1)
    assert window.canvas.hasFocus() and window.tab_focus.ring is None

    hands.wait(lambda: window.editor.editable)
    tab_to(hands, window.workspace.video_page.keypoints.table)
    press(hands, Key.Key_Home, Key.Key_Down, Key.Key_Down, Key.Key_Return)
    assert window.editor.to_place == 2


def test_a_recent_project_opens_with_enter(window, hands, opened):
    window.close_project()
    tab_to(hands, window.centralWidget().recent)
    press(hands, Key.Key_Home, Key.Key_Return)
    assert window.has_project


def test_the_pointer_draws_a_bar(window, hands, opened):
    press(hands, Key.Key_B, Key.Key_F7, Key.Key_Space)
    press(hands, Key.Key_Right, Key.Key_Down, modifier=Modifier.ShiftModifier)
    press(hands, Key.Key_Space, Key.Key_Escape)
    (bar,) = window.session.bars
    assert (bar.shape.width, bar.shape.height) == pytest.approx((60 / window.canvas.scale,) * 2, abs=0.1)
    assert window.player.frame == 0 and window.canvas.hasFocus() and not window.pointer.isVisible()
