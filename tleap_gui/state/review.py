"""Going through a list of frames: the project's review queue, or a score's worst frames."""

from collections.abc import Collection
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from core.pose.tracks import MAIN_TRACK
from core.review.queue import ReviewItem, load_queue, mark_done, new_queue
from tleap_gui.state.editor import Editor, PointIndex
from tleap_gui.state.frame_search import FrameSearch
from tleap_gui.state.player import Player
from tleap_gui.state.session import Session


class ReviewState(QObject):
    changed = Signal()
    went = Signal()

    def __init__(self, session: Session, player: Player, editor: Editor) -> None:
        super().__init__()
        self._session, self._player, self._editor = session, player, editor
        self.queue = load_queue(session.project).entries
        self.worst_frames: tuple[ReviewItem, ...] = ()
        """Frames that are shown in the queue's place, and not stored."""
        self.position: int | None = None
        """The entry last gone to. The user may look around it and come back."""
        self.searching = ""
        """What the search is doing, while it runs."""
        self._search = FrameSearch(session.project.folder)
        self._skeleton = session.project.skeleton()
        player.shown.connect(self._select_flagged_point)
        session.project_changed.connect(self._follow_skeleton)

    @property
    def entries(self) -> tuple[ReviewItem, ...]:
        return self.worst_frames or self.queue

    @property
    def here(self) -> int | None:
        """The entry for the frame on screen."""
        key = self._session.video and (self._session.video.id, self._player.frame)
        return next((number for number, entry in enumerate(self.entries) if entry.key == key), None)

    def close(self) -> None:
        self._search.close()

    def search(self, count: int, only: Collection[str] | None = None) -> None:
        """`only` are the ids of the videos to draw on."""
        if not self.searching:
            self._progress("Looking")
            self._search.run(count, only, self._progress, self._found, self._failed)

    def visit_worst_frames(self, entries: list[ReviewItem]) -> None:
        self.worst_frames = tuple(entries)
        self.go(0)

    def leave(self) -> None:
        self.worst_frames, self.position = (), None
        self.changed.emit()

    def go(self, position: int) -> None:
        self.position = position
        self._session.open_video(*self.entries[position].key)
        self.went.emit()
        self.changed.emit()
        self._select_flagged_point()

    def step(self, way: int) -> None:
        if self.position is None:
            self._go_on(-1)
        else:
            self.go((self.position + way) % len(self.entries))

    def accept(self, every_animal: bool = False) -> None:
        """Accept the pose. On a frame of the queue, go on to the next entry; elsewhere, to the next frame."""
        here, frame = self.here if self.position is not None else None, self._player.frame
        if frame != self._player.target:
            return  # a held key must not run ahead of the frames that it accepts
        (self._editor.accept_all if every_animal else self._editor.accept)()
        if here is None:
            self._player.seek(frame + 1)
        elif self.worst_frames:
            self.worst_frames = tuple(
                replace(e, done=e.done or number == here) for number, e in enumerate(self.worst_frames)
            )
            self._go_on(here)
        else:
            self.queue = mark_done(self._session.project, self.queue[here].key).entries
            self._go_on(here)

    @property
    def upcoming(self) -> ReviewItem | None:
        """The entry that accepting this one would go to."""
        position = None if self.position is None else self._next_waiting(self.position)
        return None if position is None else self.entries[position]

    def _next_waiting(self, after: int) -> int | None:
        numbers = ((after + step) % len(self.entries) for step in range(1, len(self.entries) + 1))
        waiting = (n for n in numbers if not self.entries[n].done and self.entries[n].video in self._session.videos)
        return next(waiting, None)

    def _go_on(self, after: int) -> None:
        if (position := self._next_waiting(after)) is not None:
            self.go(position)
        else:
            self._session.notice.emit("That was the last frame to review. Train, and then find more.")
            self.leave()

    def _select_flagged_point(self) -> None:
        if self.position is not None and self._editor.editable and self.here == self.position:
            entry = self.entries[self.position]
            point = entry.keypoint
            if entry.track > MAIN_TRACK:
                self._editor.select_track(entry.track)
            elif entry.centre:
                self._editor.select_nearest(entry.centre)
            if point is not None and point < len(self._editor.pose.state):
                self._editor.select(PointIndex(self._editor.animal, point))

    def _follow_skeleton(self) -> None:
        if self._skeleton != self._session.skeleton:
            self._skeleton, self.queue = self._session.skeleton, load_queue(self._session.project).entries
            self.leave()

    def _progress(self, text: str) -> None:
        self.searching = text
        self.changed.emit()

    def _found(self, entries: list[ReviewItem]) -> None:
        self.queue, self.searching = new_queue(self._session.project, entries).entries, ""
        self.leave()
        if entries:
            self.go(0)
        else:
            self._session.notice.emit("No frame needs review: all are labelled or held out, and no label looks wrong.")

    def _failed(self, message: str) -> None:
        self._progress("")
        self._session.tasks.failed.emit(message)
