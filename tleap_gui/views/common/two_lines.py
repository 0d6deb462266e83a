"""A list whose rows have a title, a badge and a line of detail, and which says what to do when it is empty."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tleap_gui import theme

DETAIL, BADGE, VALUE = (Qt.ItemDataRole.UserRole + offset for offset in range(3))
_Index = QModelIndex | QPersistentModelIndex


class TwoLineList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self._empty_text = ""
        self.setItemDelegate(_TwoLines(self))
        self.setUniformItemSizes(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_empty_text(self, text: str) -> None:
        self._empty_text = text
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.ui.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(16, 0, -16, 0), flags, self._empty_text)


class _TwoLines(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, _: _Index) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(theme.ui.selected))
        area, badge, align, metrics = (
            option.rect.adjusted(8, 4, -8, -4),
            index.data(BADGE) or "",
            Qt.AlignmentFlag,
            option.fontMetrics,
        )
        room = area.width() - metrics.horizontalAdvance(f"{badge}  ")
        badge_colour = {"missing": theme.ui.error, "done": theme.ui.sure}.get(badge, theme.ui.warning)
        for text, colour, where in (
            (metrics.elidedText(index.data(), Qt.TextElideMode.ElideMiddle, room), theme.ui.text, align.AlignTop),
            (badge, badge_colour, align.AlignTop | align.AlignRight),
            (
                metrics.elidedText(index.data(DETAIL) or "", Qt.TextElideMode.ElideRight, area.width()),
                theme.ui.muted,
                align.AlignBottom,
            ),
        ):
            painter.setPen(QColor(colour))
            painter.drawText(area, where, text)
