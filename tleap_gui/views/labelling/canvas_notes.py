"""The lines in the picture's corner: what is special about this frame, and what the user can do about it."""

from collections.abc import Iterator, Mapping

from PySide6.QtGui import QAction

from core.pose.colours import MIDDLE
from tleap_gui import theme
from tleap_gui.actions import keys_text
from tleap_gui.state.studio import Studio

Note = tuple[str, str]
"""Its text and its colour."""
_WARNING = theme.DARK.warning


def canvas_notes(studio: Studio, actions: Mapping[str, QAction]) -> Iterator[Note]:
    editor, session, player = studio.editor, studio.session, studio.player
    if session.video and session.video.trajectory_only:
        yield "Only the points were imported. Import the video to see it, and to correct them", MIDDLE
    if editor.empty:
        yield "You marked this frame as having no animal", MIDDLE
    elif editor.prediction and not len(editor.prediction.table):
        yield "No animal found", _WARNING
    if editor.prediction and editor.prediction.others[0]:
        yield "Another animal is in view; the model follows one", _WARNING
    if studio.bars.active or (player.playing and not player.loop):
        return
    if (position := studio.proofreading.position) is not None:
        yield from _crossing_notes(studio, actions, position)
    if player.playing:
        return
    reason = studio.overview.reason(player.frame, editor.pose.track)
    if reason and position is None and studio.review.here is None:
        yield reason, _WARNING
    if editor.away and editor.editable and not editor.empty:
        keys = _keys(actions, add_animal="add it", copy="copy it from before")
        yield f"{session.track(editor.pose.track).name} has no pose here.    {keys}", MIDDLE
    if session.skeleton and editor.to_place is not None:
        yield f"Click to place {session.skeleton.titles[editor.to_place]}   (Shift+click: occluded)", MIDDLE


def _crossing_notes(studio: Studio, actions: Mapping[str, QAction], position: int) -> Iterator[Note]:
    crossings = studio.proofreading.crossings
    crossing, title = crossings[position], f"Crossing {position + 1} of {len(crossings)}"
    if crossing.checked:
        yield f"{title} is checked.    {_keys(actions, next_crossing='go to the next')}", MIDDLE
        return
    names = [studio.session.track(track).name for track in crossing.tracks]
    doubt = f"{' and '.join(names)} may be swapped" if len(names) > 1 else f"{names[0]} may be another animal"
    yield f"{title}: {doubt} from frame {crossing.frame:,}", _WARNING
    yield _keys(actions, loop="play it slowly", swap="swap", confirm="the names are right"), MIDDLE


def _keys(actions: Mapping[str, QAction], **meanings: str) -> str:
    """`meanings` are by each command's name. Its key may have been changed, or taken away."""
    return "    ".join(f"{keys}: {text}" for name, text in meanings.items() if (keys := keys_text(actions[name])))
