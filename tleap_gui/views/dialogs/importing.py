"""Choosing what to import, and seeing what would happen before anything is written."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFileDialog,
    QListWidget,
    QListWidgetItem,
    QStackedWidget,
    QTreeWidgetItem,
    QWidget,
)

from core.errors import counted
from core.exchange.plan import Choices, Entry, ImportPlan, apply_import
from core.exchange.planning import plan_import
from core.pose.skeleton import Skeleton
from core.pose.splits import Split
from core.project.records import Video
from tleap_gui import theme
from tleap_gui.state.session import Session
from tleap_gui.state.tasks import Tasks
from tleap_gui.views.dialogs.mapping import MappingDialog
from tleap_gui.views.dialogs.preview import Preview
from tleap_gui.views.dialogs.skeleton import SkeletonDialog
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, Chooser, button, column, dropped_paths, label, panel, row, squeezable, table, tip

_INVITATION = (
    "Drop labels or predictions, videos, image folders, or one folder with them all.\n\n"
    "CVAT exports and backups, COCO, YOLO, Datumaro, DeepLabCut, SLEAP, NWB and T-LEAP files are recognised."
)
_ROLES = {"Labels or predictions (automatic)": None, "Labels": "labels", "Predictions": "predictions"}
_USES = {"Training and testing (automatic)": None, "Training only": Split.TRAIN, "Testing only": Split.TEST}


class ImportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self._session = session
        self._tasks = Tasks(session.project.folder)
        self._paths: list[Path] = []
        self._writing = False
        self._choices = Choices()
        self.plan: ImportPlan | None = None

        self._message = label(_INVITATION, "drop", wrap=True, centred=True)
        self.summary = label(role="heading", wrap=True)
        self.entries = table(["Video or folder", "Frames", "Labelled", "Predicted", "Status"])
        self.entries.currentItemChanged.connect(self._show_entry)
        self.preview = Preview()
        self.skeleton_text = label(wrap=True)
        self.skeleton_button = button("Change…", self._edit_skeleton, "small")
        self.problems = QListWidget()
        self.problems.setWordWrap(True)
        self.problems.setIconSize(QSize(16, 16))
        self.problems.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.role, self.animal, self._animal_text = Chooser(_ROLES), Chooser(), label("Skeleton")
        self.role.activated.connect(lambda: self._choose(role=self.role.value))
        self.animal.activated.connect(lambda: self._choose(animal=self.animal.value))
        self.match_button = button("Match keypoints…", self._match, "primary")
        self._formats = squeezable(label(role="muted"))
        self._options = panel(
            row((self._formats, 1), self.match_button, self._animal_text, self.animal, label("Import as"), self.role)
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self._message)
        middle = row((self.entries, 2), (self.preview, 3))
        skeleton = row((self.skeleton_text, 1), self.skeleton_button)
        self._pages.addWidget(panel(column(self.summary, self._options, (middle, 1), skeleton, self.problems)))

        self.use = QComboBox()
        self.use.addItems(list(_USES))
        self.import_button = button("Import", self._apply, "primary")
        self.import_button.setEnabled(False)
        adding = button("Add files…", self._choose_files), button("Add a folder…", self._choose_folder)
        controls = row(
            help_button(self),
            *adding,
            STRETCH,
            label("Use these videos for"),
            self.use,
            button("Cancel", self.reject),
            self.import_button,
        )
        self.setLayout(column((self._pages, 1), controls, margin=14))
        self.resize(1040, 660)

    def add_paths(self, paths: Sequence[Path]) -> None:
        if not paths or self._writing:
            return
        self._paths += paths
        self._choose()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_paths(dropped_paths(event.mimeData()))

    def done(self, result: int) -> None:
        if not self._writing:
            self._tasks.close()
            self.preview.stop()
            super().done(result)

    def _choose(self, **changes: Any) -> None:
        """Plan again, with these choices changed."""
        self._choices = replace(self._choices, **changes)
        self._wait("Looking for labels, videos and images")
        self._tasks.close()  # drop the answer to the earlier question
        self._tasks = Tasks(self._session.project.folder)
        report = self._tasks.reporter(self._message.setText)
        work = partial(plan_import, paths=list(self._paths), report=report, choices=self._choices)
        self._tasks.run(work, self._show_plan, self._message.setText)

    def _match(self) -> None:
        if self.plan and self.plan.skeleton:
            guesses = self.plan.unmatched | dict(self._choices.mapping)
            MappingDialog(self, guesses, self.plan.skeleton, lambda mapping: self._choose(mapping=mapping)).open()

    def _choose_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, "Labels, predictions and videos")
        self.add_paths([Path(name) for name in names])

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "A folder with exports, videos or images"):
            self.add_paths([Path(name)])

    def _wait(self, text: str) -> None:
        self._message.setText(text)
        self._pages.setCurrentIndex(0)
        self.import_button.setEnabled(False)

    def _show_plan(self, plan: ImportPlan) -> None:
        self.plan = plan
        nothing = "Some keypoints need matching." if plan.unmatched else "Nothing here can be imported."
        self.summary.setText(f"Found {plan.summary()}." if plan.entries else nothing)
        self.entries.clear()
        for entry in plan.entries:
            predicted = max((len(table.frames) for table in entry.predictions.values()), default=0)
            counts = (f"{count:,}" for count in (entry.video.info.frames, len(entry.frames), predicted))
            cells = [entry.video.name, *counts, _state(entry)]
            QTreeWidgetItem(self.entries, cells).setToolTip(0, tip(str(entry.path or entry.video.name)))
        first = next(
            (n for n, entry in enumerate(plan.entries) if (entry.frames or entry.predictions) and entry.media), 0
        )
        self.entries.setColumnHidden(3, not plan.models)
        self._show_options(plan)
        if item := self.entries.topLevelItem(first):
            self.entries.setCurrentItem(item)
        self.problems.clear()
        for problem in plan.problems:
            failed = problem.level == "error"
            picture = theme.icon(problem.level, theme.ui.error if failed else theme.ui.warning)
            QListWidgetItem(picture, f"Left out: {problem.message}" if failed else problem.message, self.problems)
        if not plan.problems:
            QListWidgetItem(theme.icon("accept", theme.ui.sure), "No problems found.", self.problems)
        self.problems.setMaximumHeight(110 if plan.problems else 30)
        self._show_skeleton(plan.skeleton)
        self.import_button.setText("Import the rest" if plan.errors and plan.entries else "Import")
        self.import_button.setEnabled(bool(plan.entries))
        self._pages.setCurrentIndex(1)

    def _show_options(self, plan: ImportPlan) -> None:
        self._options.setVisible(bool(plan.formats))
        self._formats.setText(f"Format: {', '.join(plan.formats)}")
        animals = {f"{name} ({counted(points, 'point')})": name for name, points in plan.animals.items()}
        self.animal.fill({"The one that fits best": ""} | animals, self._choices.animal)
        for widget in (self._animal_text, self.animal):
            widget.setVisible(len(animals) > 1)
        self.match_button.setVisible(bool(plan.unmatched or self._choices.mapping))

    def _show_skeleton(self, skeleton: Skeleton | None) -> None:
        assert self.plan is not None
        self.plan = replace(self.plan, skeleton=skeleton)
        self.skeleton_button.setVisible(skeleton is not None)
        self.skeleton_text.setText(
            f"Skeleton: {skeleton.name}, {counted(len(skeleton), 'keypoint')}. Reference length: "
            f"{skeleton.reference_text}.\nLeft/right pairs: {skeleton.pairs_text}."
            if skeleton
            else ""
        )
        self._show_entry()

    def _show_entry(self) -> None:
        position = self.entries.currentIndex().row()
        if self.plan:
            entry = self.plan.entries[position] if 0 <= position < len(self.plan.entries) else None
            self.preview.show_entry(entry, self.plan.skeleton)

    def _edit_skeleton(self) -> None:
        if self.plan and self.plan.skeleton:
            tables = (table for entry in self.plan.entries for table in (entry.labels, *entry.predictions.values()))
            poses = (xy for table in tables for xy in table.xy[table.placed.all(axis=1)][:1])
            SkeletonDialog(self, self.plan.skeleton, self._show_skeleton, next(poses, None), can_add=False).open()

    def _apply(self) -> None:
        assert self.plan is not None
        self._writing = True
        self._wait("Importing")
        work = partial(apply_import, plan=self.plan, split=_USES[self.use.currentText()])
        self._tasks.run(work, self._applied, self._could_not_apply)

    def _applied(self, videos: list[Video]) -> None:
        assert self.plan is not None
        self._writing = False
        self._session.reload()
        if imported := self.plan.models:
            self._session.make_current(imported[0])
        self._session.open_video(videos[0].id)
        self._session.notice.emit(f"Imported {self.plan.summary()}.")
        self.accept()

    def _could_not_apply(self, message: str) -> None:
        self._writing = False
        self._message.setText(f"Nothing was imported.\n{message}")


def _state(entry: Entry) -> str:
    if entry.video.trajectory_only:
        return "No video"
    return "Pictures missing" if entry.path is None else "New" if entry.is_new else "In the project"
