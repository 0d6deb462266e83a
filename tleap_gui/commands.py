"""Every command of the window, as one table. Menus, keys, buttons and the list of keys all come from it.

To add a command, add a row to `MENUS`. A view that wants a button for it takes `actions[name]`.
"""

from core.pose.tracks import UNTRACKED
from tleap_gui import prompts
from tleap_gui.actions import Command, Menus, commands_by_name
from tleap_gui.views.dialogs import model_files
from tleap_gui.views.dialogs.experiments import ExperimentDialog
from tleap_gui.views.dialogs.keys import KeysDialog
from tleap_gui.views.dialogs.linking import LinkDialog
from tleap_gui.views.help.opening import open_help
from tleap_gui.views.labelling import track_prompts
from tleap_gui.views.workspace import PAGES
from tleap_gui.window import MainWindow


def _always(_: MainWindow) -> bool:
    return True


def _project(window: MainWindow) -> bool:
    return window.has_project


def _skeleton(window: MainWindow) -> bool:
    return window.has_project and window.session.skeleton is not None


def _model(window: MainWindow) -> bool:
    return window.has_project and window.session.model is not None


def _video(window: MainWindow) -> bool:
    return window.has_project and window.workspace.on_video


def _playable(window: MainWindow) -> bool:
    return window.has_project and window.workspace.playable


def _editable(window: MainWindow) -> bool:
    return _video(window) and window.editor.editable and not window.studio.bars.active


def _paired(window: MainWindow) -> bool:
    return _editable(window) and bool(window.session.skeleton and window.session.skeleton.pairs)


def _identifiable(window: MainWindow) -> bool:
    """Identities need no picture, so they can be edited in a trajectory without its video too."""
    return _video(window) and not window.session.writing and not window.studio.bars.active


def _posed(window: MainWindow) -> bool:
    return _identifiable(window) and window.editor.animal < len(window.editor.poses)


def _tracked(window: MainWindow) -> bool:
    return _identifiable(window) and window.studio.proofreading.track is not None


def _two_tracks(window: MainWindow) -> bool:
    return _tracked(window) and sum(track != UNTRACKED for track in window.studio.overview.tracks) > 1


def _crossings(window: MainWindow) -> bool:
    return _video(window) and bool(window.studio.proofreading.crossings)


def _linkable(window: MainWindow) -> bool:
    return _video(window) and window.studio.predicted.first_found is not None and not window.studio.linking.status


def _reviewing(window: MainWindow) -> bool:
    return _video(window) and bool(window.studio.review.entries)


def _can_train(window: MainWindow) -> bool:
    return window.has_project and bool(window.session.labelled.total()) and not window.studio.jobs.training


def _can_undo(window: MainWindow) -> bool:
    return window.has_project and window.undo_title is not None and not window.session.writing


def _can_redo(window: MainWindow) -> bool:
    return window.has_project and window.redo_title is not None and not window.session.writing


def _switch(option: str, text: str, key: str, icon: str = "", button_text: str = "") -> Command[MainWindow]:
    """A command that turns one of the display's options on and off."""
    return Command(option, text, lambda w: w.studio.display.toggle(option), _video, (key,), icon, button_text, lambda w: w.has_project and option in w.studio.display.on)  # fmt: skip


def _tab(number: int, name: str) -> Command[MainWindow]:
    return Command(f"{name.lower()}_tab", name, lambda w: w.workspace.tabs.setCurrentIndex(number), _project, (f"Ctrl+{number + 1}",))  # fmt: skip


def _theme(name: str, text: str) -> Command[MainWindow]:
    return Command(f"{name}_theme", text, lambda w: w.set_theme(name), _always, checked=lambda w: w.theme == name)


def _nudges(name: str, text: str, modifiers: str, pixels: int) -> list[Command[MainWindow]]:
    def command(way: str, x: int, y: int) -> Command[MainWindow]:
        return Command(f"{name}_{way}", text.format(way), lambda w: w.canvas.nudge((x, y)), _editable, (f"{modifiers}+{way.title()}",))  # fmt: skip

    return [command("left", -pixels, 0), command("right", pixels, 0), command("up", 0, -pixels), command("down", 0, pixels)]  # fmt: skip


# fmt: off
MENUS: Menus[MainWindow] = {
    "&File": [
        Command("new", "New project…", lambda w: w.new_project(), _always, ("Ctrl+N",)),
        Command("open", "Open project…", lambda w: w.choose_project(), _always, ("Ctrl+O",)),
        Command("demo", "Open the demo", lambda w: w.open_demo(), _always),
        Command("close", "Close the project", lambda w: w.close_project(), _project, ("Ctrl+W",)),
        None,
        Command("import", "Import…", lambda w: w.import_paths([]), _project, ("Ctrl+I",), "import", "Import"),
        Command("screen", "Screen a folder of videos for lameness…", lambda w: w.workspace.screen_folder(), lambda w: _project(w) and (w.studio.analysis.has_gait or not _skeleton(w))),
        Command("relink", "Find missing videos…", lambda w: prompts.relink(w, w.session), _project),
        Command("backups", "Restore a backup…", lambda w: w.offer_backups(), _project),
        Command("export", "Export…", lambda w: w.export(), _skeleton, ("Ctrl+E",), "export", "Export"),
        Command("export_still", "Save this frame as a picture…", lambda w: w.export("png"), lambda w: _skeleton(w) and _video(w), ("Ctrl+Shift+E",)),
        None,
        Command("quit", "Quit", lambda w: w.close(), _always, ("Ctrl+Q",)),
    ],
    "&Edit": [
        Command("undo", "Undo", lambda w: w.session.undo(), _can_undo, ("Ctrl+Z",), "undo", "Undo"),
        Command("redo", "Redo", lambda w: w.session.redo(), _can_redo, ("Ctrl+Shift+Z", "Ctrl+Y"), "redo", "Redo"),
        None,
        Command("accept", "Accept the pose and go on", lambda w: w.studio.review.accept(), _editable, ("Return", "Enter"), "accept", "Accept"),
        Command("accept_all", "Accept every animal and go on", lambda w: w.studio.review.accept(every_animal=True), _editable, ("Ctrl+Return",)),
        Command("copy", "Copy the pose from the frame before", lambda w: w.editor.copy_previous(), _editable, ("Ctrl+D",)),
        Command("turn_right", "Turn the pose clockwise", lambda w: w.editor.move_pose(degrees=5), _editable, ("R",)),
        Command("turn_left", "Turn the pose anticlockwise", lambda w: w.editor.move_pose(degrees=-5), _editable, ("Shift+R",)),
        Command("empty", "Mark the frame as having no animal", lambda w: w.editor.toggle_empty(), _editable, ("N",)),
        Command("remove_pose", "Remove the animal's labels", lambda w: w.editor.remove_pose(), _editable, ("Ctrl+Del", "Ctrl+Backspace")),
        None,
        Command("bars", "Draw occlusion bars", lambda w: w.studio.bars.set_active(not w.studio.bars.active), _video, ("B",), "bars", "Bars", lambda w: w.has_project and w.studio.bars.active),
        Command("pointer", "Move the pointer with the arrow keys", lambda w: w.pointer.begin(), _project, ("F7",)),
        Command("skeleton", "Edit the skeleton…", lambda w: prompts.edit_skeleton(w, w.studio), _skeleton),
    ],
    "&Point": [
        Command("occluded", "Mark the point occluded or visible", lambda w: w.editor.toggle_occluded(), _editable, ("Q",), "occluded", "Occluded"),
        Command("absent", "Mark the point absent", lambda w: w.editor.toggle_absent(), _editable, ("O",), "absent", "Absent"),
        Command("remove_point", "Remove the point's label, or the bar", lambda w: w.studio.delete(), _video, ("Del", "Backspace")),
        None,
        *_nudges("nudge", "Nudge the point {}", "Alt", 1),
        *_nudges("move", "Move the point 10 pixels {}", "Ctrl+Shift", 10),
        None,
        Command("next_point", "Place the next keypoint", lambda w: w.editor.select_next(1), _editable, ("Down",)),
        Command("previous_point", "Place the previous keypoint", lambda w: w.editor.select_next(-1), _editable, ("Up",)),
        Command("turn_guide", "Flip the drawing of the animal", lambda w: w.studio.guide.turn_round(), _video, ("Shift+G",), "exchange", "Flip"),
        Command("deselect", "Clear the selection", lambda w: w.studio.escape(), _playable, ("Esc",)),
    ],
    "&Animals": [
        Command("next_animal", "Select the next animal", lambda w: w.editor.select_animal(w.editor.animal + 1), _identifiable, ("`", "W")),
        Command("add_animal", "Add an animal to this frame", lambda w: w.editor.add_animal(), _editable, ("A",), "add"),
        Command("remove_animal", "Remove the animal from this frame", lambda w: w.studio.proofreading.remove_animal(), _posed, ("Shift+Del", "Shift+Backspace"), "remove"),
        Command("assign", "Change who it is, in this frame only…", lambda w: track_prompts.assign(w.canvas, w.studio), _posed, ("Ctrl+U",)),
        None,
        Command("next_crossing", "Next doubtful crossing", lambda w: w.studio.proofreading.step(1), _crossings, ("J",), "crossing", "Next"),
        Command("previous_crossing", "Previous crossing", lambda w: w.studio.proofreading.step(-1), _crossings, ("Shift+J",)),
        Command("confirm", "The names are right at this crossing", lambda w: w.studio.proofreading.confirm(), lambda w: _identifiable(w) and w.studio.proofreading.crossing is not None, ("Y",), "accept", "Confirm"),
        Command("swap", "Swap two animals from here on", lambda w: track_prompts.swap(w.canvas, w.studio, up_to_crossing=False), _two_tracks, ("U",), "exchange", "Swap"),
        Command("swap_to_crossing", "Swap them up to their next crossing", lambda w: track_prompts.swap(w.canvas, w.studio, up_to_crossing=True), _two_tracks, ("Shift+U",)),
        None,
        Command("split", "Split the track here", lambda w: w.studio.proofreading.split(), _tracked, ("Ctrl+K",)),
        Command("join", "Join the track to another…", lambda w: track_prompts.join(w.canvas, w.studio), _two_tracks, ("Ctrl+Shift+K",)),
        Command("rename", "Rename the track…", lambda w: track_prompts.rename(w, w.studio), _tracked, ("F2",)),
        Command("delete_track", "Delete the track…", lambda w: track_prompts.delete(w, w.studio), _tracked, ("Ctrl+Shift+Del",)),
        None,
        Command("link", "Link the poses into tracks…", lambda w: LinkDialog(w, w.studio).open(), _linkable, ("Ctrl+Shift+L",), "link", "Link"),
    ],
    "&Repair": [
        Command("range_start", "Start a range here", lambda w: w.player.select_from_here(), _video, ("S",)),
        Command("range_end", "End the range here", lambda w: w.player.select_to_here(), _video, ("E",)),
        Command("range_all", "Select every frame", lambda w: w.player.select(0, w.player.frames - 1), _video, ("Ctrl+A",)),
        None,
        Command("exchange_point", "Exchange left and right: the point", lambda w: w.studio.repairs.exchange("point"), _paired, ("X",)),
        Command("exchange_limb", "Exchange left and right: the limb", lambda w: w.studio.repairs.exchange("limb"), _paired, ("Shift+X",)),
        Command("exchange_all", "Exchange left and right: the animal", lambda w: w.studio.repairs.exchange("animal"), _paired, ("Ctrl+Shift+X",)),
        None,
        Command("interpolate", "Interpolate between corrections", lambda w: w.studio.repairs.interpolate(), _editable, ("I",)),
        Command("carry", "Carry the correction forward", lambda w: w.studio.repairs.carry(), _editable, ("Ctrl+B",)),
        Command("accept_range", "Accept the range", lambda w: w.studio.repairs.accept(), lambda w: _editable(w) and w.player.selection is not None, ("Shift+Return",)),
    ],
    "&Go": [
        Command("play", "Play or pause", lambda w: w.player.toggle(), _playable, ("Space",), "play"),
        Command("loop", "Loop the range, or these frames, slowly", lambda w: w.studio.proofreading.toggle_loop(), _playable, ("L",), "loop", "", lambda w: w.has_project and w.player.loop is not None),
        Command("slower", "Play slower", lambda w: w.player.change_speed(-1), _playable, ("[",)),
        Command("faster", "Play faster", lambda w: w.player.change_speed(1), _playable, ("]",)),
        None,
        Command("back", "Previous frame", lambda w: w.player.step(-1), _playable, ("Left", "D"), "back"),
        Command("forward", "Next frame", lambda w: w.player.step(1), _playable, ("Right", "F"), "forward"),
        Command("jump_back", "10 frames back", lambda w: w.player.step(-10), _playable, ("Shift+Left", "C")),
        Command("jump_forward", "10 frames forward", lambda w: w.player.step(10), _playable, ("Shift+Right", "V")),
        Command("first", "First frame", lambda w: w.player.seek(0), _playable, ("Home",)),
        Command("last", "Last frame", lambda w: w.player.seek(w.player.frames), _playable, ("End",)),
        Command("go_to", "Go to frame…", lambda w: prompts.go_to_frame(w, w.player), _playable, ("Ctrl+G",)),
        Command("previous_label", "Previous labelled frame", lambda w: w.player.step_to_label(-1), _video, ("Ctrl+Left",), "previous_label"),
        Command("next_label", "Next labelled frame", lambda w: w.player.step_to_label(1), _video, ("Ctrl+Right",), "next_label"),
        None,
        Command("previous_video", "Previous video", lambda w: w.session.open_neighbour(-1), _playable, ("PgUp",)),
        Command("next_video", "Next video", lambda w: w.session.open_neighbour(1), _playable, ("PgDown",)),
        None,
        Command("suggest", "Find frames to review", lambda w: w.workspace.review.find_frames(), _skeleton, ("Ctrl+R",)),
        Command("previous_entry", "Previous frame to review", lambda w: w.studio.review.step(-1), _reviewing, (",",), "back", "Previous"),
        Command("next_entry", "Next frame to review", lambda w: w.studio.review.step(1), _reviewing, (".",), "forward", "Skip"),
    ],
    "&View": [
        *(_tab(number, title) for number, title in enumerate(PAGES)),
        None,
        Command("zoom_in", "Zoom in", lambda w: w.canvas.zoom_by(1.5), _video, ("+", "=")),
        Command("zoom_out", "Zoom out", lambda w: w.canvas.zoom_by(1 / 1.5), _video, ("-",)),
        Command("zoom_animal", "Zoom to the animal", lambda w: w.canvas.zoom_to_animal(), _video, ("Z",)),
        Command("fit", "Show the whole frame", lambda w: w.canvas.show_all(), _video, ("0",), "fit"),
        _switch("follow", "Follow the animal", "Shift+Z", "follow"),
        None,
        Command("show_predictions", "Show predictions", lambda w: w.editor.set_show_predictions(not w.editor.show_predictions), _video, ("P",), checked=lambda w: w.has_project and w.editor.show_predictions),
        _switch("names", "Show the keypoints' names", "M"),
        _switch("trails", "Show trails", "T"),
        _switch("ghosts", "Show the frames before and after as ghosts", "G"),
        _switch("heat", "Show the model's heat map", "H"),
        _switch("traces", "Plot the selected keypoint on the timeline", "K", "traces"),
        None,
        _theme("system", "System colours"), _theme("light", "Light colours"), _theme("dark", "Dark colours"),
    ],
    "&Model": [
        Command("train", "Train, or retrain on corrections", lambda w: w.workspace.training.train(), _can_train, ("Ctrl+T",)),
        Command("train_fresh", "Train a new model…", lambda w: prompts.train_new(w, w.studio.jobs), _can_train, ("Ctrl+Shift+T",), "settings"),
        Command("predict", "Predict all videos", lambda w: w.studio.jobs.predict_all(), _model),
        Command("export_model", "Export the model…", lambda w: model_files.export_model(w, w.session), lambda w: w.has_project and w.session.predictors.own is not None),
        Command("import_model", "Import a model…", lambda w: model_files.choose_model(w, w.studio), _project),
        Command("experiments", "The papers' experiments…", lambda w: ExperimentDialog(w, w.studio).open(), _skeleton),
        Command("stop", "Stop all jobs", lambda w: w.studio.jobs.stop(), lambda w: w.has_project and w.studio.jobs.busy),
    ],
    "&Help": [
        Command("help", "Explain what is on screen", lambda w: w.show_help(), _always, ("F1",)),
        Command("manual", "The manual", lambda _: open_help(), _always, ("Shift+F1",)),
        Command("keys", "Keys and mouse", lambda w: KeysDialog(w, w.keys, KEY_PRESETS, MOUSE).open(), _always, ("?",)),
        Command("about", "About T-LEAP Studio", prompts.show_about, _always),
    ],
}
# fmt: on
COMMANDS = commands_by_name(MENUS)

KEY_PRESETS: dict[str, dict[str, tuple[str, ...]]] = {
    "T-LEAP Studio (like CVAT)": {},
    "SLEAP": {
        "next_entry": ("Space", "."),
        "previous_entry": ("Shift+Space", ","),
        "play": ("Ctrl+Space",),
        "jump_back": ("Ctrl+Left",),
        "jump_forward": ("Ctrl+Right",),
        "previous_label": ("Alt+Left",),
        "next_label": ("Alt+Right",),
        "previous_video": ("Alt+Shift+Left", "PgUp"),
        "next_video": ("Alt+Shift+Right", "PgDown"),
        **{f"nudge_{way}": (f"Shift+{way.title()}",) for way in ("left", "right", "up", "down")},
        "go_to": ("Ctrl+J",),
        "add_animal": ("Ctrl+I",),
        "import": ("Ctrl+Shift+I",),
        "zoom_animal": ("Ctrl+=", "Z"),
        "train_fresh": ("Ctrl+L",),
    },
}

MOUSE: dict[str, str] = {
    "Correct a point": "Drag it",
    "Place the next keypoint": "Click",
    "Place it as occluded": "Shift+click",
    "Select an animal": "Click its body, its name or its lane",
    "Rename it": "Double-click its name",
    "Move the whole pose": "Ctrl+drag or Alt+drag a point",
    "Turn the whole pose": "Ctrl+wheel or Alt+wheel",
    "Zoom the picture or the timeline": "Wheel",
    "Pan the picture": "Drag it",
    "Pan the timeline": "Shift+wheel",
    "Select a range of frames": "Shift+drag on the timeline",
}
