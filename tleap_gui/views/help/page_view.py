"""One page of the manual, in the theme's colours."""

from dataclasses import asdict
from string import Template
from typing import Any

from PySide6.QtCore import QRegularExpression, Qt, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextBrowser, QTextEdit

from tleap_gui import theme
from tleap_gui.views.help.pages import locate, read_page

_PICTURE_WIDTH = 700
_STYLE = Template("""
    p, li { line-height: 125%; }
    p.picture { line-height: 100%; }
    h2, h3 { margin-top: 22px; }
    a { color: $link; }
    pre { background-color: $window; white-space: pre-wrap; }
    code { background-color: $window; }
    img { max-width: 100%; }
    table { border-collapse: collapse; margin-top: 6px; margin-bottom: 6px; }
    th, td { border: 1px solid $line; padding: 5px 8px; }
    th { background-color: $window; text-align: left; }
""")


class PageView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setOpenLinks(False)
        self.setAccessibleName("The page")
        self.document().setDocumentMargin(18)
        self.zoomIn(1)
        self._colour()
        self.anchorClicked.connect(self._follow)
        theme.signals.changed.connect(self._colour)

    def go(self, address: str) -> None:
        self.setExtraSelections([])
        self.setSource(QUrl(f"manual:{address}"), QTextDocument.ResourceType.HtmlResource)

    def mark(self, words: list[str]) -> None:
        """Show these words wherever they stand on the page."""
        pattern = QRegularExpression("|".join(map(QRegularExpression.escape, words)))
        marks, found = [], QTextCursor(self.document())
        while words and not (found := self.document().find(pattern, found)).isNull():
            mark: Any = QTextEdit.ExtraSelection()
            mark.cursor = found
            mark.format.setBackground(QColor(theme.ui.selected))
            mark.format.setFontUnderline(True)
            marks.append(mark)
        self.setExtraSelections(marks)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        path = QUrl(name).path()
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return read_page(path).html
        # Qt would shrink it without smoothing, which makes its words unreadable.
        picture, ratio = QImage(str(locate(path))), self.devicePixelRatioF()
        picture = picture.scaledToWidth(round(_PICTURE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        else:
            self.go(link.toString().removeprefix("manual:"))

    def _colour(self) -> None:
        self.document().setDefaultStyleSheet(_STYLE.substitute(asdict(theme.ui)))
        if not self.source().isEmpty():
            scrolled = self.verticalScrollBar().value()
            self.reload()
            self.verticalScrollBar().setValue(scrolled)
