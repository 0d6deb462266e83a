import re
import zipfile
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QDialog, QToolButton, QWidget

from tleap_gui import theme
from tleap_gui.views.dialogs.importing import ImportDialog
from tleap_gui.views.help import pages
from tleap_gui.views.help.opening import manual
from tleap_gui.views.help.topics import CONTENTS, TOPICS

ROOT = Path(__file__).parents[2]
PATHS = [f"/docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md"))]


def subclasses(kind):
    return [own for child in kind.__subclasses__() for own in (child, *subclasses(child))]


def own_classes(kind):
    return {own.__name__ for own in subclasses(kind) if own.__module__.startswith("tleap_gui")}


def local_links():
    return {link for path in PATHS for link in pages.read_page(path).links if not link.startswith("http")}


def at():
    return manual().page.source().toString().removeprefix("manual:/docs/")


def top_line():
    page = manual().page
    return page.cursorForPosition(page.rect().topLeft() + page.rect().bottomRight() * 0.02).block().text()


def test_every_topic_and_link_leads_to_a_section():
    sections = {section.address for path in PATHS for section in pages.read_page(path).sections}
    addresses = local_links() | set(map(pages.address_of, TOPICS.values()))
    assert not [own for own in addresses if not (own in sections if "#" in own else pages.locate(own))]
    listed = {f"/docs/{name}.md" for names in CONTENTS.values() for name in names}
    assert listed == set(PATHS) - {"/docs/architecture.md"}


def test_every_tab_panel_and_dialog_has_a_topic():
    widgets = own_classes(QWidget)
    parts = {name for name in widgets if re.fullmatch(r"[A-Z]\w*(Page|Dialog)", name)}
    assert parts <= TOPICS.keys() <= widgets
    without_button = [
        own.__name__
        for own in subclasses(QDialog)
        if own.__name__ in TOPICS
        and "help_button(self)" not in (ROOT / f"{own.__module__.replace('.', '/')}.py").read_text("utf-8")
    ]
    assert not without_button


def test_a_wheel_holds_the_pages_and_all_that_they_link_to(tmp_path, monkeypatch):
    builder = pytest.importorskip("hatchling.builders.wheel").WheelBuilder(str(ROOT))
    with zipfile.ZipFile(next(builder.build(directory=str(tmp_path), versions=["standard"]))) as wheel:
        wheel.extractall(tmp_path / "installed")
    wanted = {*PATHS, *(link.partition("#")[0] for link in local_links())}
    monkeypatch.setattr(pages, "_RESOURCES", tmp_path / "installed" / "resources")
    assert any(path.endswith(".png") for path in wanted)
    assert not [path for path in wanted if not pages.locate(path)]


def test_f1_and_the_buttons_open_the_section_of_what_is_on_screen(window, hands, project):
    window.activateWindow()
    hands.wait(window.isActiveWindow)
    hands.qtbot.keyClick(window, Qt.Key.Key_F1)
    assert manual().isVisible() and at() == TOPICS["WelcomePage"]
    window.open_project(project.folder)
    lists = window.workspace.lists
    lists.setCurrentIndex(1)
    hands.click(lists.cornerWidget())
    assert at() == TOPICS["ReviewPanel"]

    window.import_paths([])
    dialog = hands.dialog(ImportDialog)
    hands.click(next(own for own in dialog.findChildren(QToolButton) if own.property("role") == "help"))
    assert (at(), top_line()) == ("guide.md#import", "Import")
    manual().page.go("/docs/keys.md")
    dialog.activateWindow()
    hands.wait(dialog.isActiveWindow)
    hands.qtbot.keyClick(dialog, Qt.Key.Key_F1)
    assert at() == "guide.md#import"
    dialog.reject()
    window.close()
    assert not manual().isVisible()


def test_search_links_and_history(window, hands):
    reader = manual()
    reader.open("guide.md")
    hands.qtbot.keyClicks(reader.search, "BACKUPS")
    hands.qtbot.keyClick(reader.search, Qt.Key.Key_Return)
    assert (at(), top_line()) == ("safety.md#backups", "Backups") and reader.page.extraSelections()
    reader.search.setText("<b>(no such words")
    assert not reader.results.count()

    reader.open("guide.md#import")
    link = reader.page.document().find("Formats has the details")
    link.setPosition(link.selectionStart() + 2, QTextCursor.MoveMode.MoveAnchor)
    reader.page.setTextCursor(link)
    hands.click(reader.page.viewport(), reader.page.cursorRect(link).center())
    assert at() == "formats.md" and reader.contents.currentItem().text(0) == "Formats"
    hands.click(reader.back)
    assert at() == "guide.md#import"
    hands.click(reader.forward)
    for name in ("light", "dark"):
        window.set_theme(name)
        assert at() == "formats.md" and theme.ui.link in reader.page.toHtml()
