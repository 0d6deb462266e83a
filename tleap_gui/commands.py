"""Every command of the window, as one table. Menus, keys, buttons and the key list all come from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tleap_gui.dialogs.experiments import ExperimentDialog

if TYPE_CHECKING:
    from tleap_gui.window import MainWindow

Test = Callable[["MainWindow"], bool]


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    run: Callable[["MainWindow"], object]
    enabled: Test
    keys: tuple[str, ...] = ()
    icon: str = ""
    short: str = ""
    """The text on a button."""
    checked: Test | None = None
    """For a switch: whether it is on."""


def _always(_: "MainWindow") -> bool:
    return True


def _project(window: "MainWindow") -> bool:
    return window.has_project


def _skeleton(window: "MainWindow") -> bool:
    return window.has_project and window.session.skeleton is not None


def _model(window: "MainWindow") -> bool:
    return window.has_project and window.session.model is not None


def _video(window: "MainWindow") -> bool:
    return window.has_project and window.workspace.on_video


def _editable(window: "MainWindow") -> bool:
    return _video(window) and window.editor.editable and not window.studio.bars.active


def _touring(window: "MainWindow") -> bool:
    return _video(window) and window.studio.results.tour is not None


def _can_train(window: "MainWindow") -> bool:
    return window.has_project and bool(window.session.labelled.total()) and not window.studio.jobs.training


def _can_undo(window: "MainWindow") -> bool:
    return window.has_project and window.undo_title is not None


def _can_redo(window: "MainWindow") -> bool:
    return window.has_project and window.redo_title is not None


def _accept(window: "MainWindow") -> None:
    window.editor.accept()
    if window.studio.results.tour:
        window.studio.results.step_tour(1)
    elif picture := window.player.picture:
        window.player.seek(picture.frame + 1)  # a held key must not run ahead of the frames it accepts


# fmt: off
MENUS: dict[str, list[Command | None]] = {  # None is a separator
    "&File": [
        Command("new", "New project…", lambda w: w.new_project(), _always, ("Ctrl+N",)),
        Command("open", "Open project…", lambda w: w.choose_project(), _always, ("Ctrl+O",)),
        Command("demo", "Open the demo", lambda w: w.open_demo(), _always),
        None,
        Command("import", "Import…", lambda w: w.import_paths([]), _project, ("Ctrl+I",), "import", "Import"),
        Command("export_labels", "Export labels as CSV…", lambda w: w.export(predictions=False), _skeleton),
        Command("export_predictions", "Export predictions as CSV…", lambda w: w.export(predictions=True), _model),
        None,
        Command("quit", "Quit", lambda w: w.close(), _always, ("Ctrl+Q",)),
    ],
    "&Edit": [
        Command("undo", "Undo", lambda w: w.session.undo(), _can_undo, ("Ctrl+Z",), "undo", "Undo"),
        Command("redo", "Redo", lambda w: w.session.redo(), _can_redo, ("Ctrl+Shift+Z", "Ctrl+Y"), "redo", "Redo"),
        None,
        Command("accept", "Accept the pose and go on", _accept, _editable, ("Return", "Enter"), "accept", "Accept pose"),
        Command("occluded", "Mark the point occluded or visible", lambda w: w.editor.toggle_occluded(), _editable, ("Q",), "occluded", "Occluded"),
        Command("absent", "Mark the point absent", lambda w: w.editor.toggle_absent(), _editable, ("O",), "absent", "Absent"),
        Command("remove_point", "Remove the point's label, or the bar", lambda w: w.studio.bars.delete() if w.studio.bars.active else w.editor.remove_point(), _video, ("Del", "Backspace")),
        Command("remove_pose", "Remove the animal's labels", lambda w: w.editor.remove_pose(), _editable, ("Ctrl+Del", "Ctrl+Backspace")),
        Command("empty", "Mark the frame as having no animal", lambda w: w.editor.toggle_empty(), _editable, ("N",)),
        None,
        Command("next_point", "Place the next keypoint", lambda w: w.editor.select_next(1), _editable, ("Down",)),
        Command("previous_point", "Place the previous keypoint", lambda w: w.editor.select_next(-1), _editable, ("Up",)),
        Command("deselect", "Select nothing, or leave the bars", lambda w: w.studio.bars.set_active(False), _video, ("Esc",)),
        None,
        Command("bars", "Draw occlusion bars", lambda w: w.studio.bars.set_active(not w.studio.bars.active), _video, ("B",), "bars", "Bars", checked=lambda w: w.studio.bars.active),
        Command("skeleton", "Pairs and reference length…", lambda w: w.edit_skeleton(), _skeleton),
    ],
    "&Go": [
        Command("play", "Play or pause", lambda w: w.player.toggle(), _video, ("Space",), "play"),
        Command("slower", "Play slower", lambda w: w.player.change_speed(-1), _video, ("[",)),
        Command("faster", "Play faster", lambda w: w.player.change_speed(1), _video, ("]",)),
        None,
        Command("back", "Previous frame", lambda w: w.player.step(-1), _video, ("Left", "D"), "back"),
        Command("forward", "Next frame", lambda w: w.player.step(1), _video, ("Right", "F"), "forward"),
        Command("jump_back", "10 frames back", lambda w: w.player.step(-10), _video, ("Shift+Left", "C")),
        Command("jump_forward", "10 frames on", lambda w: w.player.step(10), _video, ("Shift+Right", "V")),
        Command("first", "First frame", lambda w: w.player.seek(0), _video, ("Home",)),
        Command("last", "Last frame", lambda w: w.player.seek(w.player.frames), _video, ("End",)),
        Command("previous_label", "Previous labelled frame", lambda w: w.player.step_to_label(-1), _video, ("Ctrl+Left",), "previous_label"),
        Command("next_label", "Next labelled frame", lambda w: w.player.step_to_label(1), _video, ("Ctrl+Right",), "next_label"),
        None,
        Command("previous_video", "Previous video", lambda w: w.session.open_neighbour(-1), _video, ("PgUp",)),
        Command("next_video", "Next video", lambda w: w.session.open_neighbour(1), _video, ("PgDown",)),
        Command("previous_worst", "Previous of the worst frames", lambda w: w.studio.results.step_tour(-1), _touring, (",",), "back", "Previous"),
        Command("next_worst", "Next of the worst frames", lambda w: w.studio.results.step_tour(1), _touring, (".",), "forward", "Next"),
    ],
    "&View": [
        Command("video_tab", "Video", lambda w: w.workspace.tabs.setCurrentIndex(0), _project, ("Ctrl+1",)),
        Command("results_tab", "Results", lambda w: w.workspace.tabs.setCurrentIndex(1), _project, ("Ctrl+2",)),
        Command("occlusion_tab", "Occlusion", lambda w: w.workspace.tabs.setCurrentIndex(2), _project, ("Ctrl+3",)),
        None,
        Command("zoom_in", "Zoom in", lambda w: w.canvas.zoom_by(1.5), _video, ("+", "=")),
        Command("zoom_out", "Zoom out", lambda w: w.canvas.zoom_by(1 / 1.5), _video, ("-",)),
        Command("zoom_animal", "Zoom to the animal", lambda w: w.canvas.zoom_to_animal(), _video, ("Z",)),
        Command("fit", "Show the whole frame", lambda w: w.canvas.fit(), _video, ("0",), "fit"),
        Command("show_predictions", "Show predictions", lambda w: w.editor.set_show_predictions(not w.editor.show_predictions), _video, ("P",), "predictions", "Predictions", checked=lambda w: w.editor.show_predictions),
    ],
    "&Model": [
        Command("train", "Train, or retrain on corrections", lambda w: w.workspace.training.train(), _can_train, ("Ctrl+T",)),
        Command("train_fresh", "Train a new model…", lambda w: w.train_new(), _can_train, ("Ctrl+Shift+T",), "settings"),
        Command("experiments", "The papers' experiments…", lambda w: ExperimentDialog(w, w.studio).open(), _skeleton),
        Command("predict", "Predict all videos", lambda w: w.studio.jobs.predict_all(), _model),
        Command("stop", "Stop", lambda w: w.studio.jobs.stop(), lambda w: w.has_project and w.studio.jobs.busy),
    ],
    "&Help": [
        Command("keys", "Keys and mouse", lambda w: w.show_keys(), _always, ("F1", "?")),
    ],
}
# fmt: on

MOUSE = {
    "Correct a point": "Drag it",
    "Place the next keypoint": "Click",
    "Place it as occluded": "Shift+click",
    "Zoom": "Wheel",
    "Pan": "Drag the picture",
}
