"""Proofreading the open video's identities: going through its doubtful crossings, and editing its tracks."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
from PySide6.QtCore import QObject, Signal

from core.pose.geometry import pose_distance
from core.pose.tracks import UNTRACKED, Crossing, Track
from core.project.project import Project
from core.project.track_editor import TrackEditor
from tleap_gui.state.editor import Editor
from tleap_gui.state.overview import TimelineData
from tleap_gui.state.player import Player
from tleap_gui.state.prediction_cache import PredictionCache
from tleap_gui.state.session import Session

_LOOK_AROUND_FRAMES = 30
"""The crossing that was gone to is still the one meant this far outside it."""


class Proofreading(QObject):
    went = Signal()
    """To a crossing."""

    def __init__(
        self, session: Session, player: Player, editor: Editor, predicted: PredictionCache, overview: TimelineData
    ) -> None:
        super().__init__()
        self._session, self._player, self._editor = session, player, editor
        self._predicted, self._overview = predicted, overview
        self._visited: int | None = None
        """The position among `crossings` of the one last gone to."""
        session.video_opened.connect(self._forget_visit)

    @property
    def crossings(self) -> list[Crossing]:
        return self._predicted.crossings

    @property
    def position(self) -> int | None:
        """Among `crossings`, that of the one on screen."""
        frame, crossings, visited = self._player.frame, self.crossings, self._visited
        for own in () if visited is None else crossings[visited : visited + 1]:
            looping = own.frame in (self._player.loop or ())
            if looping or own.start - _LOOK_AROUND_FRAMES <= frame < own.stop + _LOOK_AROUND_FRAMES:
                return visited
        return next((n for n, own in enumerate(crossings) if own.start <= frame <= own.stop), None)

    @property
    def crossing(self) -> Crossing | None:
        return None if (position := self.position) is None else self.crossings[position]

    @property
    def track(self) -> Track | None:
        """The selected animal's."""
        track = self._editor.pose.track
        return self._session.track(track) if track != UNTRACKED and track in self._overview.tracks else None

    def others(self) -> list[Track]:
        """Every track but the selected one: those of this frame first, the nearest first."""
        own = self._editor.pose
        apart = {pose.track: pose_distance(own.xy, pose.xy) for pose in self._editor.poses}
        tracks = (track for track in self._overview.tracks if track not in (own.track, UNTRACKED))
        ordered = sorted(tracks, key=lambda track: (track not in apart, apart.get(track, np.inf)))
        return [self._session.track(track) for track in ordered]

    def plain_partner(self) -> Track | None:
        """The track to swap the selected one with, where only one can be meant."""
        others, crossing = self.others(), self.crossing
        if crossing and len(crossing.tracks) == 2 and self._editor.pose.track in crossing.tracks:
            others = [track for track in others if track.id in crossing.tracks]
        return others[0] if len(others) == 1 else None

    def step(self, way: int) -> None:
        """Go to the next crossing that nobody has checked, or back to the one before. Both wrap around."""
        frame, crossings = self._player.target, self.crossings
        here = (frame, way * len(crossings))
        if self._visited is not None and self._visited == self.position:
            here = (crossings[self._visited].frame, self._visited)
        places = sorted(((own.frame, n) for n, own in enumerate(crossings) if way < 0 or not own.checked))[::way]
        if not places:
            self._session.notice.emit("No doubtful crossing is left in this video.")
            return
        frame, self._visited = next((own for own in places if own != here and (own > here) == (way > 0)), places[0])
        self._player.seek(frame)
        self._editor.select_track(crossings[self._visited].tracks[0])
        self.went.emit()

    def toggle_loop(self) -> None:
        """At a crossing, loop all of it, and stop on the frame from which a swap would hold."""
        if (crossing := self.crossing) and self._player.loop:
            self._player.seek(crossing.frame)
        else:
            self._visited = self.position
            self._player.toggle_loop(range(crossing.start, crossing.stop) if crossing else None)

    # Edits

    def confirm(self) -> None:
        """The names are right after the crossing on screen. Go on to the next."""
        if crossing := self.crossing:
            last = all(own.checked for own in self.crossings if own is not crossing)
            self._visited = self.position
            if not last:
                self.step(1)
            self._edit(lambda tracks: tracks.confirm(crossing), lambda _: "That was the last one." if last else "")

    def swap(self, first: Track, second: Track, up_to_crossing: bool) -> None:
        """In the selected range, if there is one."""
        start, selection = self._edit_frame(), None if up_to_crossing else self._player.selection

        def swap(tracks: TrackEditor) -> str:
            begin, stop = (selection.start, selection.stop) if selection else (start, None)
            stop = tracks.next_crossing((first.id, second.id), start) if up_to_crossing else stop
            tracks.swap(first.id, second.id, begin, stop)
            return f"from frame {begin:,} to {'the end' if stop is None else f'{stop - 1:,}'}"

        self._edit(swap, lambda frames: f"Swapped {first.name} and {second.name} {frames}.")

    def split(self) -> None:
        track, frame = self._session.track(self._editor.pose.track), self._edit_frame()
        self._edit(
            lambda tracks: tracks.split(track.id, frame),
            lambda new: self._selected(new, f"From frame {frame:,} on, {track.name} is {new.name}."),
        )

    def join(self, kept: Track, other: Track) -> None:
        message = f"{other.name} is now part of {kept.name}."
        self._edit(lambda tracks: tracks.join(kept.id, other.id), lambda _: self._selected(kept, message))

    def rename(self, track: Track, name: str) -> None:
        if name.strip() != track.name:
            self._edit(lambda tracks: tracks.rename(track.id, name), lambda new: f"Renamed {track.name} to {new.name}.")

    def delete(self, track: Track, frames: range) -> None:
        self._editor.release_track()
        self._edit(
            lambda tracks: tracks.delete(track.id, frames.start, frames.stop), lambda _: f"Deleted {track.name}."
        )

    def remove_animal(self) -> None:
        frame, final, animal = self._player.frame, self._editor.frame, self._editor.animal
        self._editor.release_track()
        self._edit(lambda tracks: tracks.remove(frame, final, animal), lambda _: "Removed the animal from this frame.")

    def assign(self, track: Track | None) -> None:
        """In this frame alone, put the selected animal on this track, or on a new one."""
        frame, final, animal = self._player.frame, self._editor.frame, self._editor.animal

        def assign(tracks: TrackEditor) -> Track:
            tracks.assign(frame, final, animal, (chosen := track or tracks.add()).id)
            return chosen

        title = "Change an animal's track"
        self._edit(assign, lambda new: self._selected(new, f"In this frame, the animal is now {new.name}."), title)

    def _edit[T](self, edit: Callable[[TrackEditor], T], report: Callable[[T], str], title: str = "") -> None:
        """A `title` makes one undo step of several edits."""
        session, video, model = self._session, self._session.video, self._session.shown_model
        assert video is not None

        def work(project: Project) -> T:
            with project.edit(title) if title else nullcontext():
                return edit(TrackEditor(project, video, model.id if model else None))

        self._player.pause()
        session.bulk_edit(work, lambda result: session.notice.emit(report(result)))

    def _edit_frame(self) -> int:
        """While a crossing plays in a loop, its own frame is meant, and not the one that happens to be on screen."""
        if self._player.loop and (crossing := self.crossing):
            self._player.seek(crossing.frame)
            return crossing.frame
        return self._player.frame

    def _selected(self, track: Track, message: str) -> str:
        self._editor.select_track(track.id)
        return message

    def _forget_visit(self) -> None:
        self._visited = None
