"""Moving through the window with Tab.

Space, Enter and the arrows normally work the video, wherever the focus is. A control that was reached with Tab gets a
ring, and takes those keys for itself until the user clicks or presses Esc.
"""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QFileDialog, QFrame, QWidget
from shiboken6 import isValid

from tleap_gui.views.common.picture_view import PictureView

_Key, _Event = Qt.Key, QEvent.Type
_ENTER = (_Key.Key_Return, _Key.Key_Enter)
_OF_CONTROLS = {
    *(*_ENTER, _Key.Key_Space, _Key.Key_Escape),
    *(_Key.Key_Left, _Key.Key_Right, _Key.Key_Up, _Key.Key_Down),
    *(_Key.Key_Home, _Key.Key_End, _Key.Key_PageUp, _Key.Key_PageDown),
}


class TabFocus(QObject):
    """It filters only the events of the widget that has the focus, since a filter on all would slow the painting."""

    left = Signal()
    """Esc has given the keys back to the video."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._focused: QWidget | None = None
        self._tabbing = False
        self.ring: QFrame | None = None
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._follow)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == _Event.MouseButtonPress:
            self._set_tabbing(False)
        elif kind == _Event.Resize and watched is self._focused:
            self._draw_ring()
        elif kind in (_Event.KeyPress, _Event.ShortcutOverride) and isinstance(event, QKeyEvent):
            return watched is self._focused and self._key(watched, event)
        return False

    def _key(self, widget: QWidget, event: QKeyEvent) -> bool:
        key = event.key()
        if key in (_Key.Key_Tab, _Key.Key_Backtab):
            self._set_tabbing(True)
        if not self._tabbing or widget.window() is not self._window:
            return self._tabbing and event.type() == _Event.KeyPress and key in _ENTER and _press(widget)
        if isinstance(widget, PictureView):
            self._set_tabbing(key in (_Key.Key_Tab, _Key.Key_Backtab, _Key.Key_Shift))
        elif key in _OF_CONTROLS:
            if event.type() == _Event.ShortcutOverride:
                event.accept()
                return True
            if key == _Key.Key_Escape:
                self._set_tabbing(False)
                self.left.emit()
            return key in _ENTER and _press(widget)
        return False

    def _follow(self, _: QWidget | None, widget: QWidget | None) -> None:
        if widget and isinstance(widget.window(), QFileDialog):
            widget = None  # it has its own use for Enter
        if widget and widget.window().windowType() == Qt.WindowType.Popup:
            return  # an open list or menu gives the focus back
        if self._focused and isValid(self._focused):
            self._focused.removeEventFilter(self)
        self._focused = widget
        if widget:
            widget.installEventFilter(self)
            if handle := widget.window().windowHandle():
                handle.installEventFilter(self)  # it sees every click
        self._draw_ring()

    def _set_tabbing(self, tabbing: bool) -> None:
        if tabbing != self._tabbing:
            self._tabbing = tabbing
            self._draw_ring()

    def _draw_ring(self) -> None:
        if self.ring and isValid(self.ring):
            self.ring.hide()
            self.ring.deleteLater()
        self.ring = None
        if self._tabbing and self._focused and isValid(self._focused):
            self.ring = QFrame(self._focused)
            self.ring.setProperty("role", "focus")
            self.ring.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            self.ring.setGeometry(self._focused.rect())
            self.ring.show()


def _press(widget: QWidget) -> bool:
    """Do what a click would. Returns whether the widget is of a kind that takes one."""
    if isinstance(widget, QAbstractItemView) and (index := widget.currentIndex()).isValid():
        if index.flags() & Qt.ItemFlag.ItemIsEditable:
            widget.edit(index)
        else:
            widget.clicked.emit(index)
        return True
    if isinstance(widget, QAbstractButton):
        widget.click()
        return True
    return False
