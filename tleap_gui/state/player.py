"""Which frame is on screen, and playing."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from tleap_gui.state.frames import DecodedFrame, FrameSource
from tleap_gui.state.session import Session

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
_STILLS_PER_SECOND = 5
_TICK_MS = 2
_LOOP_SECONDS, _LOOP_SPEED = 0.5, 0.25
"""Without a range, a loop reaches this far to each side."""


class Player(QObject):
    """`picture` is what the user sees, and so what edits apply to. `target` may be ahead of it."""

    shown = Signal()
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.picture: DecodedFrame | None = None
        self.target = 0
        self.speed = 1.0
        self.selection: range | None = None
        self.loop: range | None = None
        self._awaited = self._closed = False
        self._began = (0.0, 0)
        self._source = FrameSource()
        self._source.ready.connect(self._arrived)
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        session.video_opened.connect(self._video_opened)
        session.frame_wanted.connect(self.seek)

    def close(self) -> None:
        self._timer.stop()
        self._closed = True
        self._source.close()

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def frames(self) -> int:
        return self._session.video.info.frames if self._session.video else 0

    @property
    def frame(self) -> int:
        """The number of the frame on screen."""
        return self.picture.frame if self.picture else self.target

    def seek(self, frame: int) -> None:
        self._timer.stop()
        self.loop = None
        self._request(frame)

    def step(self, frames: int) -> None:
        self.seek(self.target + frames)

    def step_to_label(self, direction: int) -> None:
        ahead = [frame for frame in self._session.marks if (frame - self.target) * direction > 0]
        if ahead:
            self.seek(min(ahead) if direction > 0 else max(ahead))

    def pause(self) -> None:
        """Stop on the frame that is on screen, not on one still being decoded."""
        if self.playing:
            self.seek(self.frame)

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        elif self._session.media:
            self._timer.start()
            self._request(0 if self.target >= self.frames - 1 else self.target)
            self._began = time.monotonic(), self.target

    def toggle_loop(self, around: range | None = None) -> None:
        """Loop the selection, or else a little more than these frames or the one on screen."""
        if self.loop:
            self.pause()
        elif self._session.media:
            reach = max(round(_LOOP_SECONDS * self._session.media.info.fps), 3)
            around = around or range(self.frame, self.frame + 1)
            self.loop = self.selection or range(max(around.start - reach, 0), min(around.stop + reach, self.frames))
            self._timer.start()
            self._request(self.loop.start)
            self._began = time.monotonic(), self.target

    def select(self, first: int, last: int) -> None:
        """Select a range of frames. Its ends may come in either order, and both are included."""
        low, high = (min(max(frame, 0), self.frames - 1) for frame in sorted((first, last)))
        self.selection = range(low, high + 1)
        self.changed.emit()

    def select_from_here(self) -> None:
        self.select(self.frame, max(self.selection[-1], self.frame) if self.selection else self.frame)

    def select_to_here(self) -> None:
        self.select(self.selection[0] if self.selection else 0, self.frame)

    def deselect(self) -> None:
        self.selection = None
        self.changed.emit()

    @property
    def shown_speed(self) -> float:
        return min(self.speed, _LOOP_SPEED) if self.loop else self.speed

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self._began = time.monotonic(), self.target
        self.changed.emit()

    def change_speed(self, steps: int) -> None:
        self.set_speed(SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)])

    def _tick(self) -> None:
        assert self._session.video is not None
        rate = self.shown_speed * (self._session.video.info.fps or _STILLS_PER_SECOND)
        due = self._began[1] + int((time.monotonic() - self._began[0]) * rate)
        if self.loop:
            due = self.loop[(due - self.loop.start) % len(self.loop)]
            if due != self.target and not self._awaited:
                self._request(due)
        elif due >= self.frames - 1:
            self.seek(self.frames - 1)
        elif due > self.target and not self._awaited:
            self._request(due)

    def _request(self, frame: int) -> None:
        self.target = max(min(frame, self.frames - 1), 0)
        if self._session.media:
            self._awaited = True
            if picture := self._source.request(self._session.media, self.target):
                self._arrived(picture)
        self.changed.emit()

    def _arrived(self, picture: DecodedFrame) -> None:
        if self._closed or picture.media is not self._session.media:  # it may have been on its way already
            return
        there = self.picture and self.picture.image and self.picture.frame == self.target
        self._awaited = not there and picture.frame != self.target
        if there:
            return  # after a pause, the frame on screen stays, and a drag on it goes on
        self.picture = picture
        self.shown.emit()

    def _video_opened(self) -> None:
        self.picture = self.selection = None
        self.shown.emit()
        self.seek(0)
