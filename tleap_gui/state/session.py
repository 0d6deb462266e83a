"""An open project: its videos and models, and which video is open."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from core.errors import counted
from core.evaluation.splitting import assign_videos, settled_videos
from core.media.opening import Media
from core.pose.bars import DrawnBar
from core.pose.colours import NO_TRACK
from core.pose.labels import FrameLabels, Mark
from core.pose.models import ModelCard
from core.pose.skeleton import Skeleton
from core.pose.splits import Split
from core.pose.tracks import UNTRACKED, Track
from core.project.journal import Edit
from core.project.predictors import Predictor, Predictors
from core.project.project import LABELS, Project, video_titles
from core.project.records import Video
from tleap_gui.state.tasks import Tasks

_DISMISSED_MODEL = "dismissed_model"
_BULK_RECORDS = 1000
_MANY_MARKS = 5000
"""More labelled frames than this are listed in the background."""


class Session(QObject):
    project_changed = Signal()
    """Videos, the split or the skeleton."""
    video_opened = Signal()
    labels_changed = Signal()
    frame_changed = Signal(int)
    """One frame's labels in the open video; `labels_changed` follows."""
    marks_loaded = Signal()
    models_changed = Signal()
    frame_wanted = Signal(int)
    notice = Signal(str)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.project = Project(folder)
        self.tasks = Tasks(self.project.folder)
        self.slow_tasks = Tasks(self.project.folder)
        """For work that may take seconds, which must not hold up the rest."""
        self.slow_tasks.failed.connect(self.tasks.failed)
        self.writing = False
        """A bulk edit is being written, and other edits must wait."""
        self.skeleton: Skeleton | None = None
        self.videos: dict[str, Video] = {}
        self.titles: dict[str, str] = {}
        self.missing: set[str] = set()
        """The videos whose media cannot be found."""
        self._settled: set[str] = set()
        self.labelled: Counter[str] = Counter()
        self.predictors = Predictors()
        self._dismissed_model = self.project.state(_DISMISSED_MODEL)
        self.video: Video | None = None
        self.media: Media | None = None
        self.marks: dict[int, Mark] = {}
        """Of the open video's labelled frames."""
        self._edited: list[int] | None = None
        """While `marks` are being read in the background: the frames that have changed meanwhile."""
        self.bars: list[DrawnBar] = []
        self.tracks: dict[int, Track] = {}
        """Both are of the open video. Tracks without a record are left out."""

    @property
    def models(self) -> tuple[ModelCard, ...]:
        return self.predictors.trained

    @property
    def model(self) -> ModelCard | None:
        """The current model, which predicts and from which retraining starts."""
        return self.predictors.current

    @property
    def worse_model(self) -> ModelCard | None:
        """The newest model, if it was too poor to replace the current one and the user has not decided about it."""
        newest = self.models[-1] if self.models else None
        if newest and newest.worse_than and self.model and self.model.id == newest.worse_than.model:
            return None if newest.id == self._dismissed_model else newest
        return None

    @property
    def shown_model(self) -> Predictor | None:
        """The model whose predictions the open video shows."""
        return self.predictors.of(self.video) if self.video else None

    @property
    def sure_to_train(self) -> bool:
        """Whether the Train button would use every labelled frame of the open video that is not held out now."""
        return bool(self.predictors.own and self.video and self.video.id in self._settled)

    def track(self, id_: int) -> Track:
        if id_ == UNTRACKED:
            return Track(id_, "No track", NO_TRACK)
        return self.tracks.get(id_) or Track.default(id_)

    def close(self) -> None:
        self.tasks.close()
        self.slow_tasks.close()
        self.project.close()

    def reload(self, first_video: str = "", labelled: Counter[str] | None = None) -> None:
        """Read everything again, after a change that was more than one frame's labels.

        `labelled` is the project's count of labelled frames, if a background task has just taken it.
        """
        self.skeleton = self.project.skeleton()
        videos = self.project.videos()
        self.videos, self.titles = {video.id: video for video in videos}, video_titles(videos)
        self._settled = settled_videos(videos)
        self.missing = {video.id for video in videos if self.project.backdrop(video) is None}
        self.labelled = self.project.labelled_counts() if labelled is None else labelled
        models_changed = self._read_models()
        video = self.videos.get(self.video.id if self.video else first_video, videos[0] if videos else None)
        if video and self.video and video.id == self.video.id and self.project.backdrop(video) == self.media:
            self._read_video(video)
        else:
            self._open(video)
        self.project_changed.emit()
        if models_changed:
            self.models_changed.emit()
        self.labels_changed.emit()

    def model_title(self, model: str) -> str:
        if any(card.id == model and card.only_proposes for card in self.models):
            return "Starter"
        ids = [card.id for card in self.models if not card.only_proposes]
        imported = (own.title for own in self.predictors.imported if own.id == model)
        return f"Model {ids.index(model) + 1}" if model in ids else next(imported, "a deleted model")

    def make_current(self, model: str) -> None:
        self.project.set_current_model(model)
        self._read_models()
        self.models_changed.emit()

    def dismiss_worse_model(self) -> None:
        """Remember that the user has decided about it. It remains in the list of models."""
        if model := self.worse_model:
            self.project.set_state(_DISMISSED_MODEL, model.id)
            self._dismissed_model = model.id
            self.models_changed.emit()

    def open_video(self, id_: str, frame: int | None = None) -> None:
        if id_ not in self.videos:
            return
        if self.video is None or self.video.id != id_:
            self._open(self.videos[id_])
        if frame is not None:
            self.frame_wanted.emit(frame)

    def open_neighbour(self, step: int) -> None:
        ids = list(self.videos)
        if self.video and 0 <= (position := ids.index(self.video.id) + step) < len(ids):
            self.open_video(ids[position])

    @contextmanager
    def editing(self, title: str, frame: int) -> Iterator[list[FrameLabels]]:
        """Yields a list that holds the frame's labels; what it holds afterwards is stored."""
        assert self.video is not None
        id_ = self.video.id
        with self.project.edit(title):
            labels = [self.project.frame_labels(id_, frame)]
            yield labels
            self.project.put_labels(title, id_, {frame: labels[0]})
        self._frame_changed(id_, frame)

    def bulk_edit[T](self, work: Callable[[Project], T], then: Callable[[T], object]) -> None:
        """Run an edit of many frames on a background thread. Other edits wait for it."""

        def ended(report: Callable[[], object], labelled: Counter[str] | None = None) -> None:
            self.writing = False
            self.reload(labelled=labelled)
            report()

        self.writing = True
        self.notice.emit("Working…")
        self.labels_changed.emit()
        self.tasks.run(
            lambda project: (work(project), project.labelled_counts()),
            lambda done: ended(lambda: then(done[0]), done[1]),
            lambda text: ended(lambda: self.tasks.failed.emit(text)),
        )

    def set_tags(self, title: str, tags: Mapping[str, Mapping[str, str]]) -> None:
        self.project.set_tags(title, tags)
        self.reload()

    def remove_videos(self, ids: list[str]) -> None:
        title = f"Remove {counted(len(ids), 'video')}"
        self.bulk_edit(lambda project: project.remove_videos(title, ids), lambda _: self.notice.emit(""))

    def put_bar(self, title: str, bar: DrawnBar) -> None:
        self.project.put_bar(title, bar)
        self._bars_changed()

    def remove_bar(self, bar: DrawnBar) -> None:
        self.project.remove_bar(bar)
        self._bars_changed()

    def assign(self, ids: list[str], split: Split) -> None:
        assign_videos(self.project, ids, split)
        self.reload()

    def set_skeleton(self, skeleton: Skeleton) -> None:
        self.project.set_skeleton(skeleton)
        self.reload()

    def undo(self) -> None:
        self._step("Undone", Project.undo, self.project.step_size(redo=False))

    def redo(self) -> None:
        self._step("Redone", Project.redo, self.project.step_size(redo=True))

    def _read_models(self) -> bool:
        """Read the list of models again. Returns whether it has changed."""
        before, self.predictors = self.predictors, self.project.predictors()
        return before != self.predictors

    def _step(self, verb: str, step: Callable[[Project], Edit | None], size: int) -> None:
        if size > _BULK_RECORDS:
            self.bulk_edit(step, lambda edit: self.notice.emit(f"{verb}: {edit.title}" if edit else ""))
            return
        if (edit := step(self.project)) is None:
            return
        kind, video, frame = edit.keys[0]
        if len(edit.keys) == 1 and kind == LABELS and video in self.videos:
            self.open_video(video, frame)  # show what was taken back
            self._frame_changed(video, frame)
        else:
            self.reload()
        self.notice.emit(f"{verb}: {edit.title}")

    def _bars_changed(self) -> None:
        self.bars = self.project.bars(self.video) if self.video else []
        self.labels_changed.emit()  # scene bars decide which labels count as occluded

    def _frame_changed(self, video: str, frame: int) -> None:
        self._mark(frame, self.project.frame_labels(video, frame).mark)
        if self._edited is None:
            self.labelled[video] = len(self.marks)
        else:
            self._edited.append(frame)
        self.frame_changed.emit(frame)
        self.labels_changed.emit()

    def _mark(self, frame: int, mark: Mark) -> None:
        self.marks.pop(frame, None)
        if mark:
            self.marks[frame] = mark

    def _open(self, video: Video | None) -> None:
        self.media, self.marks = self.project.backdrop(video) if video else None, {}
        self._read_video(video)
        self.video_opened.emit()

    def _read_video(self, video: Video | None) -> None:
        self.video, self._edited = video, None
        self.bars = self.project.bars(video) if video else []
        self.tracks = self.project.tracks(video.id) if video else {}
        if video and self.labelled[video.id] <= _MANY_MARKS:
            self.marks = self.project.marks(video.id)
        elif video:
            self._edited = []
            self.tasks.run(lambda project: project.marks(video.id), partial(self._marks_read, video.id, self._edited))

    def _marks_read(self, video: str, edited: list[int], marks: dict[int, Mark]) -> None:
        if edited is self._edited:
            self.marks, self._edited = marks, None
            for frame in edited:
                self._mark(frame, self.project.frame_labels(video, frame).mark)
            self.labelled[video] = len(marks)
            self.marks_loaded.emit()
