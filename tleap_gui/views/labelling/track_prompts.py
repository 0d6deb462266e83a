"""The questions that edits of tracks put: which other animal, what name, and how many animals."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget, QWidgetAction

from core.pose.tracks import Track
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.labelling.canvas import Canvas
from tleap_gui.widgets import ask, label, panel, row


def swap(canvas: Canvas, studio: Studio, up_to_crossing: bool) -> None:
    proofreading = studio.proofreading
    if track := proofreading.track:
        swap_with = partial(proofreading.swap, track, up_to_crossing=up_to_crossing)
        if partner := proofreading.plain_partner():
            swap_with(partner)
        else:
            _choose_track(canvas, studio, f"Swap {track.name} with", proofreading.others(), swap_with)


def join(canvas: Canvas, studio: Studio) -> None:
    """Tracks that are not in this frame come first, since one that is cannot be the same animal."""
    if track := studio.proofreading.track:
        here = {pose.track for pose in studio.editor.poses}
        others = sorted(studio.proofreading.others(), key=lambda other: other.id in here)
        join_to = partial(studio.proofreading.join, other=track)
        _choose_track(canvas, studio, f"{track.name} is the same animal as", others, join_to)


def assign(canvas: Canvas, studio: Studio) -> None:
    proofreading = studio.proofreading
    menu = _choose_track(canvas, studio, "In this frame, the animal is", proofreading.others(), proofreading.assign)
    menu.addAction("A new track", lambda: proofreading.assign(None))


def rename(parent: QWidget, studio: Studio) -> None:
    if track := studio.proofreading.track:
        studio.player.pause()
        dialog = QInputDialog(parent)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Rename the track")
        dialog.setLabelText("The animal's name in this video")
        dialog.setTextValue(track.name)
        dialog.textValueSelected.connect(partial(studio.proofreading.rename, track))
        dialog.open()


def delete(parent: QWidget, studio: Studio) -> None:
    """In the selected range, if there is one."""
    if track := studio.proofreading.track:
        studio.player.pause()
        frames = studio.player.selection or range(studio.player.frames)
        where = f"frames {frames[0]:,} to {frames[-1]:,}" if studio.player.selection else "the whole video"
        detail = "Its predictions and its labels there are removed. Undo brings them back."
        ask(
            parent,
            f"Delete {track.name} from {where}?",
            detail,
            {"Delete": partial(studio.proofreading.delete, track, frames)},
        )


def _choose_track(
    canvas: Canvas, studio: Studio, question: str, tracks: Sequence[Track], chosen: Callable[[Track], object]
) -> QMenu:
    """A menu beside the selected animal. Enter takes its first track."""
    studio.player.pause()
    menu = QMenu(canvas)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    heading = QWidgetAction(menu)
    heading.setDefaultWidget(panel(row(label(question, "heading"), margin=6)))
    menu.addAction(heading)
    for track in tracks:
        action = menu.addAction(
            theme.icon("labels", theme.off_picture(track.colour)), track.name.replace("&", "&&")
        )  # & marks a key
        action.triggered.connect(lambda _=False, own=track: chosen(own))
    menu.popup(canvas.mapToGlobal(canvas.beside_animal()))
    if tracks:
        menu.setActiveAction(menu.actions()[1])
    return menu
