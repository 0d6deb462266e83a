"""A table whose first column stays in view while the others scroll."""

from PySide6.QtCore import QAbstractItemModel, QModelIndex, Qt
from PySide6.QtWidgets import QTableView, QWidget

from tleap_gui.widgets import column, grid


class PinnedTable(QWidget):
    """`pinned` is a second view of the same model. It lies over the first column of `view`."""

    def __init__(self, model: QAbstractItemModel) -> None:
        super().__init__()
        self._model = model
        self.view, self.pinned = grid(model), grid(model)
        self.setLayout(column(self.view))
        self.pinned.setParent(self.view)
        self.pinned.setSelectionModel(self.view.selectionModel())
        self.pinned.setStyleSheet("QTableView { border: none; border-radius: 0 }")
        self.pinned.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pinned.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pinned.horizontalHeader().setSectionResizeMode(self.pinned.horizontalHeader().ResizeMode.Stretch)
        for own, other in ((self.view, self.pinned), (self.pinned, self.view)):
            own.setFocusPolicy(Qt.FocusPolicy.TabFocus if own is self.view else Qt.FocusPolicy.NoFocus)
            own.setWordWrap(False)
            own.setAutoScroll(False)
            own.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
            own.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
            own.setSortingEnabled(True)
            own.verticalScrollBar().valueChanged.connect(other.verticalScrollBar().setValue)
            own.horizontalHeader().sortIndicatorChanged.connect(self._show_order)
        self.view.horizontalHeader().sectionResized.connect(self._pin)
        self.view.horizontalHeader().geometriesChanged.connect(self._pin)
        self.view.verticalScrollBar().rangeChanged.connect(self._pin)
        self.view.horizontalScrollBar().rangeChanged.connect(self._pin)
        self.view.selectionModel().currentChanged.connect(self._follow_keys)
        model.modelReset.connect(self._pin)

    def _follow_keys(self, cell: QModelIndex) -> None:
        if self.view.hasFocus():
            self.view.scrollTo(cell)

    def _show_order(self, number: int, order: Qt.SortOrder) -> None:
        for view in (self.view, self.pinned):
            view.horizontalHeader().setSortIndicator(number, order)

    def _pin(self) -> None:
        for number in range(1, self._model.columnCount()):
            self.pinned.hideColumn(number)
        edge, header = self.view.frameWidth(), self.view.horizontalHeader().height()
        self.pinned.horizontalHeader().setFixedHeight(header)
        self.pinned.setGeometry(edge, edge, self.view.columnWidth(0), header + self.view.viewport().height())
