"""A project: a folder with labels, models and predictions. Media stay where they are."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Self

import msgspec

from core.errors import DamagedProjectError, TleapError
from core.media.blank import BlankMedia
from core.media.names import on_disk, readable
from core.media.opening import Media
from core.pose.bars import DrawnBar
from core.pose.labels import FrameLabels, Labels, Mark
from core.pose.models import ModelCard
from core.pose.scene import Scene
from core.pose.skeleton import Skeleton
from core.pose.table import PoseTable
from core.pose.track_edits import TrackEdits
from core.pose.tracks import Track, adopt_names
from core.project.atomic_write import atomic_write
from core.project.journal import Edit, Journal, Key
from core.project.model_store import ModelStore
from core.project.prediction_store import PredictionStore
from core.project.predictors import ImportedModel, Predictor, Predictors
from core.project.provenance import CVAT, Provenance
from core.project.records import (
    Video,
    decode_labels,
    decode_track_edits,
    decode_video,
    encode_labels,
    encode_table,
    encode_track_edits,
    encode_video,
    rests_on_removed,
)

DATABASE, BACKUPS = "labels.sqlite", "backups"
LABELS, VIDEO, SPLIT, SKELETON, BAR = "labels", "video", "split", "skeleton", "bar"
IMPORTED, SCENE, TRACK, IDENTITY = "imported model", "scene", "track", "identity"
"""The kinds of record."""
_BLANK_FPS = 30


class Project:
    """Use one instance for each thread. Every change is on disk when its method returns."""

    def __init__(self, folder: Path | str, database: Path | None = None) -> None:
        """`database` is a backup to look at, in place of the project's own."""
        self.folder = Path(folder).resolve()
        if not (database or is_project(self.folder)):
            if any((self.folder / BACKUPS).glob("*.sqlite")):
                raise DamagedProjectError(f"{folder}: its {DATABASE} is gone.")
            raise TleapError(f"{folder}: not a T-LEAP Studio project (it has no {DATABASE}).")
        self._journal = Journal(database, backup_of=self.folder) if database else Journal(self.folder / DATABASE)
        self.provenance = Provenance(self._journal)
        self.models = ModelStore(self.folder / "models")

    @classmethod
    def create(cls, folder: Path | str, skeleton: Skeleton | None = None) -> Self:
        """Without a skeleton, the first import supplies one."""
        if is_project(Path(folder)):
            raise TleapError(f"{folder}: there is a project here already.")
        with atomic_write(Path(folder) / DATABASE) as draft, closing(Journal(draft, create=True)) as journal:
            if skeleton:  # outside the history: undo must not take away the skeleton that a project began with
                journal.put_for_good({Key(SKELETON): _json(skeleton)})
        return cls(folder)

    def close(self) -> None:
        self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def predictions(self) -> PredictionStore:
        return PredictionStore(self.folder / "predictions", self.skeleton())

    def state(self, name: str) -> str | None:
        """A note that is no edit, such as where the user left off."""
        return self._journal.state(name)

    def set_state(self, name: str, value: str) -> None:
        self._journal.set_state(name, value)

    # History

    def edit(self, title: str) -> AbstractContextManager[None]:
        """Make all changes inside one transaction and one undo step."""
        return self._journal.edit(title)

    def undo(self) -> Edit | None:
        return self._journal.step(undone=False)

    def redo(self) -> Edit | None:
        return self._journal.step(undone=True)

    def reconnect(self) -> None:
        """For when the file may have been replaced, as by restoring a backup."""
        self._journal.reconnect()

    def step_size(self, redo: bool) -> int:
        """How many records undo, or redo, would change."""
        return self._journal.next_size(undone=redo)

    def revision(self) -> tuple[int, int]:
        return self._journal.revision()

    def copy_database(self, path: Path) -> None:
        self._journal.copy_to(path)

    def undo_title(self) -> str | None:
        return self._journal.next_title(undone=False)

    def redo_title(self) -> str | None:
        return self._journal.next_title(undone=True)

    # Skeleton

    def skeleton(self) -> Skeleton | None:
        text = self._journal.get(Key(SKELETON))
        return _decode_skeleton(text) if text else None

    def require_skeleton(self) -> Skeleton:
        skeleton = self.skeleton()
        if skeleton is None:
            raise TleapError(f"{self.folder}: the project has no keypoints yet. Import labels first.")
        return skeleton

    def set_skeleton(self, skeleton: Skeleton) -> None:
        """The first, or one that `skeleton_edits` has made from the project's own."""
        with self.edit("Change the skeleton"):
            current = self.skeleton()
            if current and skeleton.stored_ids[: len(current.stored_ids)] != current.stored_ids:
                raise TleapError(f"{self.folder}: a project's keypoints can be edited, but not replaced by others.")
            self._journal.put(Key(SKELETON), _json(skeleton))
            if current and current.column.keys() - skeleton.ids:
                self._recount_labels(skeleton)

    def _recount_labels(self, skeleton: Skeleton) -> None:
        """A removed keypoint's labels stay in the records, unread. Only frames that were nothing without it change."""
        for (video,) in self._journal.query("SELECT name FROM records WHERE kind = ?", VIDEO):
            sql = "SELECT frame, value FROM records WHERE kind = ? AND name = ?"
            for frame, text in self._journal.query(sql, LABELS, video):
                if rests_on_removed(text, skeleton):
                    self._journal.put(Key(LABELS, video, frame), encode_labels(decode_labels(text, skeleton), skeleton))

    # Videos

    def videos(self) -> list[Video]:
        from natsort import natsorted, ns

        sql = "SELECT name, value FROM records WHERE kind = ?"
        splits = dict(self._journal.query(sql, SPLIT))
        videos = (decode_video(text, splits.get(id_)) for id_, text in self._journal.query(sql, VIDEO))
        return natsorted(videos, key=lambda video: (video.name, video.path), alg=ns.IGNORECASE)

    def find_videos(self, name: str) -> list[Video]:
        """The videos at this path, else those with this title or name, with or without its extension."""
        videos = self.videos()
        titles = video_titles(videos)
        return [video for video in videos if self.locate(video) == Path(name).resolve()] or [
            video for video in videos if readable(name) in (titles[video.id], video.name, Path(video.name).stem)
        ]

    def put_videos(self, title: str, videos: Iterable[Video]) -> None:
        """Store all but their parts in the split."""
        with self.edit(title):
            for video in videos:
                self._journal.put(Key(VIDEO, video.id), encode_video(video))

    def set_tags(self, title: str, tags: Mapping[str, Mapping[str, str]]) -> None:
        """By video id, the tags to set. An empty value removes one, and 'subject' is the video's animal."""
        videos = (video.tagged(tags[video.id]) for video in self.videos() if video.id in tags)
        self.put_videos(title, videos)

    def remove_videos(self, title: str, ids: Iterable[str]) -> None:
        """With their labels. Undo brings all back; the media and the predictions are left where they are."""
        with self.edit(title):
            for id_ in ids:
                sql = "SELECT kind, name, frame FROM records WHERE kind IN (?, ?, ?, ?, ?, ?) AND name = ?"
                for key in self._journal.query(sql, VIDEO, LABELS, CVAT, SCENE, TRACK, IDENTITY, id_):
                    self._journal.put(Key(*key), None)

    def put_split(self, title: str, videos: Iterable[Video]) -> None:
        with self.edit(title):
            for video in videos:
                self._journal.put(Key(SPLIT, video.id), _json(video.membership))

    def freeze_split(self, videos: Iterable[Video]) -> None:
        """Store the automatic split. It is no edit: undoing a correction must not release the test set."""
        self._journal.put_for_good({Key(SPLIT, video.id): _json(video.membership) for video in videos})

    def locate(self, video: Video) -> Path | None:
        """Where the media are now, if they can be found."""
        places = map(on_disk, (self.folder / video.path, Path(video.absolute_path))) if video.path else ()
        return next((place.resolve() for place in places if place.exists()), None)

    def linked(self, video: Video, path: Path) -> Video:
        """The record, pointing at media in this place."""
        # Windows has no relative path between drives.
        relative = Path(os.path.relpath(path, self.folder)) if path.anchor == self.folder.anchor else path
        return replace(video, path=readable(relative.as_posix()), absolute_path=readable(str(path)))

    def media(self, video: Video) -> Media | None:
        path = self.locate(video)
        return Media(path, video.info) if path else None

    def backdrop(self, video: Video) -> Media | None:
        """What to show a video's points on: its media, or for a trajectory without them a plain picture."""
        return backdrop(video, self.locate(video))

    def found_media(self, videos: Iterable[Video]) -> dict[str, Media]:
        """By video id, for those that can be found."""
        return {video.id: media for video in videos if (media := self.media(video))}

    # Tracks

    def tracks(self, video: str) -> dict[int, Track]:
        """By id, those that have a record. Any other is `Track.default`."""
        rows = self._journal.query("SELECT frame, value FROM records WHERE kind = ? AND name = ?", TRACK, video)
        return {id_: msgspec.json.decode(text, type=Track) for id_, text in rows}

    def put_tracks(self, title: str, video: str, tracks: Iterable[Track]) -> None:
        with self.edit(title):
            for track in tracks:
                self._journal.put(Key(TRACK, video, track.id), _json(track))

    def remove_track(self, video: str, track: int) -> None:
        """Only its record."""
        with self.edit("Delete a track"):
            self._journal.put(Key(TRACK, video, track), None)

    def track_edits(self, video: str) -> TrackEdits:
        edits, skeleton = decode_track_edits(self._track_edit_records(video).values()), self.skeleton()
        return edits.rearranged(skeleton.stored_ids, skeleton.ids) if skeleton else edits

    def put_track_edits(self, title: str, video: str, edits: TrackEdits) -> None:
        """In place of all that the video has. `TrackEditor` makes them."""
        with self.edit(title):
            if skeleton := self.skeleton():
                edits = edits.rearranged(skeleton.ids, skeleton.stored_ids)
            old, new = self._track_edit_records(video), encode_track_edits(edits)
            for frame in (frame for frame in old | new if old.get(frame) != new.get(frame)):
                self._journal.put(Key(IDENTITY, video, frame), new.get(frame))

    def _track_edit_records(self, video: str) -> dict[int, str]:
        sql = "SELECT frame, value FROM records WHERE kind = ? AND name = ? ORDER BY frame"
        return dict(self._journal.query(sql, IDENTITY, video))

    def add_tracks(self, title: str, video: str, table: PoseTable) -> PoseTable:
        """Store the tracks that a file names. Returns its poses under the ids that the video has for them."""
        tracks = adopt_names(table.names, self.tracks(video))
        self.put_tracks(title, video, tracks.values())
        return table.on_tracks({id_: track.id for id_, track in tracks.items()}) if tracks else table

    # Labels

    def frame_labels(self, video: str, frame: int) -> FrameLabels:
        text = self._journal.get(Key(LABELS, video, frame))
        return decode_labels(text, self.require_skeleton()) if text else FrameLabels()

    def video_labels(self, video: str, frames: range = range(2**62)) -> dict[int, FrameLabels]:
        sql = "SELECT frame, value FROM records WHERE kind = ? AND name = ? AND frame >= ? AND frame < ? ORDER BY frame"
        rows = self._journal.query(sql, LABELS, video, frames.start, frames.stop)
        if not rows:
            return {}
        skeleton = self.require_skeleton()
        return {frame: decode_labels(text, skeleton) for frame, text in rows}

    def labels(self) -> Labels:
        return {video.id: self.video_labels(video.id) for video in self.videos()}

    def put_labels(self, title: str, video: str, frames: dict[int, FrameLabels]) -> None:
        with self.edit(title):
            skeleton = self.require_skeleton()
            if self._journal.get(Key(VIDEO, video)) is None:
                raise TleapError(f"{self.folder}: the video is no longer in the project.")
            for frame, labels in frames.items():
                self._journal.put(Key(LABELS, video, frame), encode_labels(labels, skeleton))

    def add_labels(
        self, title: str, video: str, table: PoseTable, merge: Callable[[FrameLabels, FrameLabels], FrameLabels]
    ) -> None:
        """Many frames at once, with their tracks. Where one has other labels already, `merge` gets old and new."""
        with self.edit(title):
            table = self.add_tracks(title, video, table)
            skeleton, differing = self.require_skeleton(), []
            old = dict(
                self._journal.query("SELECT frame, value FROM records WHERE kind = ? AND name = ?", LABELS, video)
            )

            def new_frames() -> Iterable[tuple[int, str]]:
                for frame, text in encode_table(table, skeleton):
                    if frame not in old:
                        yield frame, text
                    elif text != old[frame]:
                        differing.append(frame)

            self._journal.add(LABELS, video, new_frames())
            self.put_labels(
                title, video, {n: merge(decode_labels(old[n], skeleton), table.frames[n]) for n in differing}
            )

    def marks(self, video: str) -> dict[int, Mark]:
        """Each labelled frame of a video, without reading the labels."""
        sql = "SELECT frame, mark FROM records WHERE kind = ? AND name = ? AND mark > 0 ORDER BY frame"
        marks = tuple(Mark)
        return {frame: marks[mark] for frame, mark in self._journal.query(sql, LABELS, video)}

    def labelled_counts(self) -> Counter[str]:
        sql = "SELECT name, count(*) FROM records WHERE kind = ? AND mark > 0 GROUP BY name"
        return Counter(dict(self._journal.query(sql, LABELS)))

    # Bars

    def bars(self, video: Video) -> list[DrawnBar]:
        """The video's own, and its camera's."""
        rows = self._journal.query("SELECT value FROM records WHERE kind = ? ORDER BY name", BAR)
        return [bar for (text,) in rows if (bar := _decode_bar(text)).belongs(video.id, video.camera)]

    def put_bar(self, title: str, bar: DrawnBar) -> None:
        with self.edit(title):
            self._journal.put(Key(BAR, bar.id), _json(bar))

    def remove_bar(self, bar: DrawnBar) -> None:
        with self.edit(f"Delete the {bar.kind} bar"):
            self._journal.put(Key(BAR, bar.id), None)

    # Scenes

    def scene(self, video: str) -> Scene:
        return msgspec.json.decode(self._journal.get(Key(SCENE, video)) or "{}", type=Scene)

    def put_scenes(self, title: str, scenes: Mapping[str, Scene]) -> None:
        with self.edit(title):
            for video, scene in scenes.items():
                self._journal.put(Key(SCENE, video), _json(scene) if scene != Scene() else None)

    # Models

    def predictors(self) -> Predictors:
        rows = self._journal.query("SELECT value FROM records WHERE kind = ?", IMPORTED)
        imported = sorted((msgspec.json.decode(text, type=ImportedModel) for (text,) in rows), key=lambda m: m.created)
        current = self.current_model()
        choices: list[Predictor] = [*imported, *([current] if current and current.only_proposes else [])]
        chosen = next((model for model in choices if model.id == self.state("shown_model")), None)
        return Predictors(tuple(self.model_cards()), tuple(imported), current, chosen)

    def put_imported_model(self, title: str, model: ImportedModel) -> None:
        with self.edit(title):
            self._journal.put(Key(IMPORTED, model.id), _json(model))

    def model_cards(self) -> list[ModelCard]:
        """The models for this project's keypoints, oldest first."""
        skeleton = self.skeleton()
        return [card for card in self.models.cards() if skeleton and card.fits(skeleton)]

    def current_model(self) -> ModelCard | None:
        """The chosen model, else the newest."""
        cards, chosen = self.model_cards(), self._journal.state("current_model")
        return next((card for card in cards if card.id == chosen), cards[-1] if cards else None)

    def require_model(self) -> ModelCard:
        if problem := self.models.problems().get(self._journal.state("current_model") or ""):
            raise TleapError(problem)  # rather than answer with another model
        card = self.current_model()
        if card is None:
            raise TleapError(f"{self.folder}: the project has no model yet. Train one first.")
        return card

    def set_current_model(self, model: str) -> None:
        """An imported model is only shown: the trained one stays current for predicting and retraining."""
        found = self.predictors().named(model)
        if isinstance(found, ModelCard):
            self.set_state("current_model", found.id)
        self.set_state("shown_model", found.id)

    def previous_model(self, card: ModelCard) -> ModelCard | None:
        """The model that this one was retrained from, else the one trained before it."""
        earlier = [other for other in self.model_cards() if other.created < card.created and not other.only_proposes]
        return next((other for other in earlier if other.id == card.parent), earlier[-1] if earlier else None)


def is_project(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


def backdrop(video: Video, path: Path | None) -> Media | None:
    if path is None and video.trajectory_only:
        assert video.extent is not None
        info = replace(video.info, width=video.extent[0], height=video.extent[1], fps=video.info.fps or _BLANK_FPS)
        return BlankMedia(Path(video.name), info)
    return Media(path, video.info) if path else None


def video_titles(videos: Sequence[Video]) -> dict[str, str]:
    """By video id, its name, with the parent folder in front where several share the name."""
    uses = Counter(video.name for video in videos)
    return {
        video.id: str(PurePosixPath(Path(video.absolute_path).parent.name, video.name))
        if uses[video.name] > 1
        else video.name
        for video in videos
    }


@lru_cache(maxsize=8)
def _decode_skeleton(text: str) -> Skeleton:
    return msgspec.json.decode(text, type=Skeleton)


@lru_cache(maxsize=4096)
def _decode_bar(text: str) -> DrawnBar:
    return msgspec.json.decode(text, type=DrawnBar)


def _json(record: object) -> str:
    return msgspec.json.encode(record).decode()
