"""The manual's window: its contents or a search on the left, and a page on the right."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QListWidgetItem, QSplitter, QStackedWidget, QTreeWidgetItem, QWidget

from tleap_gui.views.common.two_lines import DETAIL, VALUE, TwoLineList
from tleap_gui.views.help import pages
from tleap_gui.views.help.page_view import PageView
from tleap_gui.widgets import column, icon_button, panel, row, table, tip

_Key = QKeySequence.StandardKey


class ManualWindow(QWidget):
    """It has no parent, so that it can be read beside a dialog, which blocks the main window."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.page = PageView()
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.contents, self.results = table(["Contents"]), TwoLineList()
        self.contents.setIndentation(14)
        self.results.set_empty_text("No section has all of these words.")
        self.results.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._entries: dict[str, QTreeWidgetItem] = {}
        self._fill_contents()
        self._lists = QStackedWidget()
        self._lists.addWidget(self.contents)
        self._lists.addWidget(self.results)
        self.back = icon_button("back", "Back", self.page.backward)
        self.forward = icon_button("forward", "Forward", self.page.forward)
        parts = QSplitter(childrenCollapsible=False)
        parts.addWidget(panel(column(row(self.back, self.forward, (self.search, 1)), (self._lists, 1))))
        parts.addWidget(self.page)
        parts.setStretchFactor(1, 1)
        parts.setSizes([300, 760])
        self.setLayout(column(parts, margin=6))
        self.resize(self.screen().availableSize().boundedTo(QSize(1090, 680)))

        for signal in (self.contents.currentItemChanged, self.contents.itemClicked):
            signal.connect(lambda item: self._go(item and item.data(0, VALUE)))
        for signal in (self.results.currentItemChanged, self.results.itemClicked):
            signal.connect(lambda item: self._go(item and item.data(VALUE)))
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._open_first)
        self.page.sourceChanged.connect(self._arrived)
        keys: dict[QKeySequence.StandardKey, Callable[[], object]] = {
            _Key.Back: self.page.backward,
            _Key.Forward: self.page.forward,
            _Key.Find: lambda: self.search.setFocus(Qt.FocusReason.ShortcutFocusReason),
            _Key.ZoomIn: self.page.zoomIn,
            _Key.ZoomOut: self.page.zoomOut,
            _Key.Cancel: self.close,
            _Key.Close: self.close,
        }
        for key, act in keys.items():
            QShortcut(key, self).activated.connect(act)

    def open(self, topic: str) -> None:
        self.search.clear()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()  # first, since a heading's place depends on the width
        self.page.go(pages.address_of(topic))
        self.page.setFocus()
        self.raise_()
        self.activateWindow()

    def _fill_contents(self) -> None:
        for title, part in pages.contents().items():
            heading = QTreeWidgetItem(self.contents, [title])
            heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
            heading.setExpanded(True)
            font = heading.font(0)
            font.setBold(True)
            heading.setFont(0, font)
            for page in part:
                parent = heading
                for section in (own for own in page.sections if own.level <= 2):
                    self._entries[section.address] = item = QTreeWidgetItem(parent, [section.title])
                    item.setData(0, VALUE, section.address)
                    item.setToolTip(0, tip(section.title))
                    parent = item if section.level == 1 else parent

    def _search(self, query: str) -> None:
        matches = pages.search(query)
        self.results.blockSignals(True)
        self.results.clear()
        self.results.blockSignals(False)
        for match in matches:
            item = QListWidgetItem(match.section.title, self.results)
            item.setData(DETAIL, match.excerpt)
            item.setData(VALUE, match.section.address)
            item.setToolTip(tip(f"{match.page_title}\n{match.excerpt}…"))
        self._lists.setCurrentIndex(bool(query.strip()))
        self.page.mark(query.split())

    def _open_first(self) -> None:
        if self.results.count():
            self.results.setCurrentRow(0)
            self.results.setFocus()

    def _go(self, address: str | None) -> None:
        if address:
            self.page.go(address)

    def _arrived(self, source: QUrl) -> None:
        """Name the page, and show in the contents where it is."""
        sections = pages.read_page(source.path()).sections
        self.setWindowTitle(f"{sections[0].title} – Manual" if sections else "Manual")
        self.back.setEnabled(self.page.isBackwardAvailable())
        self.forward.setEnabled(self.page.isForwardAvailable())
        self.page.mark(self.search.text().split())
        top = self._entries.get(sections[0].address) if sections else None
        entry = self._entries.get(f"{source.path()}#{source.fragment()}", top)
        self.contents.blockSignals(True)
        for item in self._entries.values():
            item.setExpanded(item is top)
        self.contents.setCurrentIndex(self.contents.indexFromItem(entry) if entry else self.contents.rootIndex())
        self.contents.blockSignals(False)
