"""The forms beside an analysis: how trajectories are cleaned, and what is drawn on the scene."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QListWidget, QMenu, QWidget

from core.analysis.settings import GAIT, Settings
from tleap_gui.state.studio import Studio
from tleap_gui.views.analysis.event_strip import EventStrip
from tleap_gui.views.analysis.scene_tool import SceneTool
from tleap_gui.widgets import STRETCH, Chooser, button, column, label, panel, row

# The title, the unit, the largest value, the step, and what 0 means.
_NUMBERS = {
    "cutoff": ("Confidence cut-off", "", 1, 0.05, "any"),
    "outlier": ("Ignore jumps over", " body lengths", 5, 0.02, "never"),
    "gap_s": ("Fill gaps up to", " s", 60, 0.05, "never"),
    "smoothing_s": ("Smooth over", " s", 10, 0.05, "no smoothing"),
    "fps": ("Frame rate", " frames/s", 10_000, 1, "not set"),
    "shortest_stance_s": ("Shortest stance", " s", 10, 0.02, ""),
    "still_speed": ("Immobile below", " body lengths/s", 10, 0.05, ""),
    "still_s": ("for at least", " s", 600, 0.5, ""),
    "contact": ("Contact within", " body lengths", 10, 0.05, ""),
    "following": ("Following within", " body lengths", 100, 0.5, ""),
    "bin_s": ("Time bins", " s", 86_400, 10, ""),
    "duration_s": ("Duration", " s", 1e6, 60, "the whole video"),
}

_TIPS = {
    "cutoff": "Predicted points with less confidence than this, from 0 to 1, are left out.",
    "outlier": "A predicted point that leaps this far from its path for a moment is left out.",
    "gap_s": "A point that is missing for no longer than this is filled in.",
    "smoothing_s": "Longer smoothing removes more jitter, but also blurs quick movements.",
    "fps": "For videos and tables that do not state their frame rate.",
    "shortest_stance_s": "A hoof must stand still for this long to count as on the ground.",
    "still_speed": "Slower than this, the animal counts as immobile.",
    "still_s": "A shorter halt does not count as immobility.",
    "contact": "Two animals this close count as touching.",
    "following": "An animal further behind than this does not count as following.",
    "bin_s": "The length of each period in the table of time bins.",
    "duration_s": "Measure only this long from the start, so that sessions of different lengths can be compared.",
}


def _number(unit: str, most: float, step: float, zero: str = "", least: float = 0) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=least, maximum=most, singleStep=step, suffix=unit, decimals=0 if step > 1 else 2)
    box.setSpecialValueText(zero)
    box.setKeyboardTracking(False)
    return box


class SettingsForm(QWidget):
    def __init__(self, studio: Studio, strip: EventStrip) -> None:
        super().__init__()
        self._analysis, self._session, self._strip = studio.analysis, studio.session, strip
        self.numbers = {name: _number(*own[1:], least=1 if name == "bin_s" else 0) for name, own in _NUMBERS.items()}
        self.traced, self.point, self._form = Chooser(), Chooser(), QFormLayout()
        self._form.addRow("Keypoint to plot", self.traced)
        for name, box in self.numbers.items():
            self._form.addRow(_NUMBERS[name][0], box)
            box.setToolTip(_TIPS[name])
            box.valueChanged.connect(partial(self._set, name))
        self._form.addRow("Position from", self.point)
        for chooser in (self.traced, self.point):
            chooser.setSizeAdjustPolicy(Chooser.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.traced.activated.connect(strip.trace)
        self.point.activated.connect(lambda: self._analysis.change(point=self.point.value))
        note = label("These apply to all videos. Predictions and labels stay as they are.", "muted", wrap=True)
        reset = button("Reset", lambda: self._analysis.change(**vars(Settings())), "small")
        self.setLayout(column(self._form, row((note, 1), reset), STRETCH, margin=4))
        self._analysis.changed.connect(self._update)

    def _set(self, name: str, value: float) -> None:
        self._analysis.change(**{name: value})

    def _update(self) -> None:
        settings, skeleton = self._analysis.settings, self._session.skeleton
        own = settings.of(self._analysis.kind)
        names = dict(zip(skeleton.titles, skeleton.names, strict=True)) if skeleton else {}
        infos = (video.info for video in self._session.videos.values())
        untimed = any(info.consecutive and (info.fps_guessed or not info.fps) for info in infos)
        for name, box in self.numbers.items():
            with QSignalBlocker(box):
                box.setValue(getattr(settings, name))
            self._form.setRowVisible(box, name in own and (name != "fps" or untimed))
        self.traced.fill(names, self.traced.value)
        self._strip.trace(max(self.traced.currentIndex(), 0))
        self.point.fill({"The body's centre": ""} | names, settings.point)
        self._form.setRowVisible(self.point, "point" in own)


class SceneForm(QWidget):
    def __init__(self, studio: Studio, tool: SceneTool) -> None:
        super().__init__()
        self._analysis, self._session = studio.analysis, studio.session
        put = self._analysis.set_scene
        self.length_button = button("Mark a known length", partial(tool.begin, "length"), "small")
        self.arena_button = button("Draw the arena", partial(tool.begin, "arena"), "small")
        self.zone_button = button("Draw a zone", partial(tool.begin, "zone"), "small")
        self._removers = [
            button("Remove", partial(put, "Remove the scale", ruler=None), "small"),
            button("Remove", partial(put, "Remove the arena", arena=None), "small"),
            button("Remove", self._remove_zone, "small"),
        ]
        self.sides = [_number(" cm", 100_000, 1, "unknown") for _ in range(2)]
        self.shares = [_number("%", most, 5, least=1) for most in (99, 49)]
        self.round, self.zones, form = QCheckBox("The arena is round"), QListWidget(), QFormLayout()
        for title, box in zip(("Width", "Depth", "Centre zone", "Wall zone"), (*self.sides, *self.shares), strict=True):
            form.addRow(title, box)
            box.valueChanged.connect(self._arena_changed)
        form.addRow(self.round)
        form.setContentsMargins(0, 0, 0, 0)
        self.round.clicked.connect(self._arena_changed)
        self.zones.itemSelectionChanged.connect(lambda: self._removers[2].setEnabled(bool(self.zones.selectedItems())))
        self._arena = panel(form)
        self._field = panel(
            column(
                row((self.arena_button, 1), self._removers[1]),
                self._arena,
                row((self.zone_button, 1), self._removers[2]),
                (self.zones, 1),
            )
        )
        self.copy_button, self.copy_menu = button("Copy to other videos", lambda: None), QMenu(self)
        self.copy_menu.addAction("All videos", partial(self._analysis.copy_scene, lambda _: True))
        self._same_camera = self.copy_menu.addAction("Those of the same camera", self._copy_to_camera)
        self.copy_button.setMenu(self.copy_menu)
        self._hint = label(role="muted", wrap=True)
        length = row((self.length_button, 1), self._removers[0])
        self.setLayout(column(self._hint, (self._field, 100), length, STRETCH, self.copy_button, margin=4))
        self._analysis.changed.connect(self._update)

    def _update(self) -> None:
        scene, gait, video = self._analysis.scene, self._analysis.kind == GAIT, self._session.video
        self._hint.setText(
            "For lengths in cm, mark something of known length on the line that the animal walks."
            if gait
            else "For distances in cm, draw the arena and type its size. Drag a corner to move it."
        )
        self._field.setVisible(not gait)
        self._arena.setVisible(scene.arena is not None)
        self.zones.clear()
        self.zones.addItems([zone.name for zone in scene.zones])
        for remover, shape in zip(self._removers, (scene.ruler, scene.arena, None), strict=True):
            remover.setEnabled(shape is not None)
        self._same_camera.setEnabled(bool(video and video.camera))
        self.copy_button.setEnabled(len(self._session.videos) > 1 and any(vars(scene).values()))
        if arena := scene.arena:
            self.round.setChecked(arena.round)
            for box, value in zip(
                (*self.sides, *self.shares), (*(arena.cm or (0, 0)), 100 * arena.centre, 100 * arena.wall), strict=True
            ):
                with QSignalBlocker(box):
                    box.setValue(value)

    def _arena_changed(self) -> None:
        if arena := self._analysis.scene.arena:
            width, depth = (box.value() for box in self.sides)
            centre, wall = (box.value() / 100 for box in self.shares)
            # One side makes it a square. Taking one away again leaves the size unknown.
            cm = (width, depth) if width and depth else None if arena.cm or not width + depth else (width + depth,) * 2
            changed = replace(arena, cm=cm, round=self.round.isChecked(), centre=centre, wall=wall)
            self._analysis.set_scene("Change the arena", arena=changed)

    def _remove_zone(self) -> None:
        kept = tuple(zone for n, zone in enumerate(self._analysis.scene.zones) if n != self.zones.currentRow())
        self._analysis.set_scene("Remove a zone", zones=kept)

    def _copy_to_camera(self) -> None:
        own = self._session.video
        self._analysis.copy_scene(lambda video: own is not None and video.camera == own.camera)
