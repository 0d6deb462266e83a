import pytest
from PySide6.QtCore import QMimeData, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from tleap_gui.commands import MENUS
from tleap_gui.state.frame_search import FrameSearch
from tleap_gui.state.starter import StarterState
from tleap_gui.theme import apply_theme
from tleap_gui.window import MainWindow

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Hands:
    """Uses the window with mouse and key events, and waits for what follows."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    def wait(self, condition, seconds=20):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=seconds * 1000)

    def dialog(self, kind):
        def shown():
            return [dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()]

        self.wait(shown, 120)
        return shown()[-1]

    def key(self, key, modifier=PLAIN):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        self.qtbot.keyClick(self.window.canvas, key, modifier)

    def click(self, widget, position=None, modifier=PLAIN):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, LEFT, modifier, position or widget.rect().center())

    def click_row(self, table, row):
        self.click(table.viewport(), table.visualRect(table.model().index(row, 0)).center())

    def answer(self, box, text):
        self.click(next(button for button in box.buttons() if text in button.text()))

    def on_screen(self, xy):
        return QPointF(*self.window.canvas.to_screen(xy)).toPoint()

    def drag(self, start, end, widget=None, modifier=PLAIN):
        widget = widget or self.window.canvas
        self.qtbot.mousePress(widget, LEFT, modifier, start)
        for position in ((start + end) / 2, end):
            self.qtbot.mouseMove(widget, position)
        self.qtbot.mouseRelease(widget, LEFT, modifier, end)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, kind(QPointF(600, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN))

    def at_frame(self, frame):
        player = self.window.player
        self.wait(lambda: player.picture and player.picture.frame == player.target == frame)

    def stored(self, frame):
        session = self.window.session
        return session.project.frame_labels(session.video.id, frame)


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)


@pytest.fixture(autouse=True)
def without_starter(monkeypatch):
    """It would take each test seconds. Those that are about it override this fixture."""
    monkeypatch.setattr(StarterState, "_start_if_wanted", lambda _: None)
    monkeypatch.setattr(FrameSearch, "_describe", lambda *_: {})


@pytest.fixture
def window(qtbot, themed, tmp_path):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    window = MainWindow(MENUS)
    window.show()
    qtbot.waitExposed(window)
    yield window
    if window.has_project:
        window.studio.jobs.running, window.studio.jobs.queue = None, {}
    window.close()
    window.deleteLater()


@pytest.fixture
def hands(qtbot, window):
    return Hands(qtbot, window)
