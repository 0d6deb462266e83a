"""A pointer that the arrow keys move, for what is otherwise done with the mouse: drawing bars, arenas and the like."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from tleap_gui.views.common.picture_view import PictureView

_HINT = "The arrows move the pointer (Ctrl: a pixel; Shift: far). Enter clicks. Space holds, to drag. Esc ends."
_Key, _Event, _Modifier = Qt.Key, QEvent.Type, Qt.KeyboardModifier
_WAYS = {_Key.Key_Left: (-1, 0), _Key.Key_Right: (1, 0), _Key.Key_Up: (0, -1), _Key.Key_Down: (0, 1)}
_STEP, _STEPS = 10, {_Modifier.ControlModifier: 1, _Modifier.ShiftModifier: 60}
_OWN_KEYS = {*_WAYS, _Key.Key_Return, _Key.Key_Enter, _Key.Key_Space, _Key.Key_Escape}
_REACH = 15


class KeyPointer(QWidget):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._held: QWidget | None = None
        self._clicking = False
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(2 * _REACH + 1, 2 * _REACH + 1)
        self.hide()

    @property
    def position(self) -> QPoint:
        """In the window."""
        return self.geometry().center()

    @property
    def _picture(self) -> PictureView | None:
        return next((own for own in self._window.findChildren(PictureView) if own.isVisible()), None)

    def begin(self) -> None:
        """In the middle of the picture, or of the window if it shows none."""
        start = self._picture or self._window
        self._move_to(start.mapTo(self._window, start.rect().center()))
        self.show()
        self.raise_()
        self.setFocus()
        self._window.statusBar().showMessage(_HINT)

    def event(self, event: QEvent) -> bool:
        if event.type() == _Event.ShortcutOverride and isinstance(event, QKeyEvent) and event.key() in _OWN_KEYS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = Qt.Key(event.key()), event.modifiers() & ~_Modifier.KeypadModifier
        if key in _WAYS:
            self._move_to(self.position + QPoint(*_WAYS[key]) * _STEPS.get(modifiers, _STEP))
            self._send(_Event.MouseMove, _Modifier.NoModifier)
        elif key == _Key.Key_Escape:
            self._end()
        elif key in _OWN_KEYS and not event.isAutoRepeat():
            holding = self._held is not None
            if not holding:
                self._held = self._window.childAt(self.position)
                self._send(_Event.MouseButtonPress, modifiers)
            if holding or key != _Key.Key_Space:
                self._release(modifiers)
            self.update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if not (self._clicking or event.reason() == Qt.FocusReason.ActiveWindowFocusReason):
            self._end()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.translate(_REACH, _REACH)
            for colour, width in (("black", 3), ("white", 1)):
                painter.setPen(QPen(QColor(colour), width))
                for way in _WAYS.values():
                    painter.drawLine(QPoint(*way) * 4, QPoint(*way) * (_REACH - 2))
                if self._held:
                    painter.drawEllipse(QPoint(), 8, 8)

    def _end(self) -> None:
        if self._picture and self.hasFocus():
            self._picture.setFocus()
        self.hide()
        self._release(_Modifier.NoModifier)
        self._window.statusBar().clearMessage()

    def _move_to(self, position: QPoint) -> None:
        x, y = min(max(position.x(), 0), self._window.width() - 1), min(max(position.y(), 0), self._window.height() - 1)
        self.move(x - _REACH, y - _REACH)

    def _release(self, modifiers: Qt.KeyboardModifier) -> None:
        if self._held:
            self._send(_Event.MouseButtonRelease, modifiers)
            self._held = None

    def _send(self, kind: QEvent.Type, modifiers: Qt.KeyboardModifier) -> None:
        if target := self._held or self._window.childAt(self.position):
            left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
            button = none if kind == _Event.MouseMove else left
            down = left if self._held and kind != _Event.MouseButtonRelease else none
            on_screen = QPointF(self._window.mapToGlobal(self.position))
            event = QMouseEvent(kind, target.mapFromGlobal(on_screen), on_screen, button, down, modifiers)
            self._clicking = True
            QApplication.sendEvent(target, event)
            self._clicking = False
            if self.isVisible():
                self.setFocus()  # what was clicked may have taken it
