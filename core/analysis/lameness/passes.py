"""The passes of a project's gait study, each with its traits. They are kept on disk until a video's poses change."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version

import msgspec

from core.analysis.gait import SLANTED
from core.analysis.lameness.traits import VERSION, Reading, traits_of
from core.analysis.metrics import NO_FRAME_RATE, UnmeasurableError
from core.analysis.quadruped import Quadruped, quadruped
from core.analysis.rows import StudyDetail, StudyRow
from core.analysis.settings import GAIT
from core.analysis.study import Study
from core.errors import TleapError
from core.exchange.tagging import score_number
from core.pose.tracks import Track
from core.project.atomic_write import atomic_write
from core.project.poses import VideoPoses
from core.project.project import Project
from core.project.records import Video

FOLDER = "lameness"
Report = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Pass:
    row: StudyRow
    """Without figures. Where there are no traits, its reason says why."""
    traits: Mapping[str, Reading]


@dataclass(frozen=True)
class _Stored:
    track: Track | None
    number: int
    frames: tuple[int, int] | None
    problem: str = ""
    traits: dict[str, Reading] = field(default_factory=dict)

    def of(self, video: Video) -> Pass:
        frames = range(*self.frames) if self.frames else None
        row = StudyRow(video, "", self.problem, track=self.track, pass_number=self.number, frames=frames)
        return Pass(row, self.traits)


def measure_passes(project: Project, report: Report, wanted: Callable[[Video], bool] = lambda _: True) -> list[Pass]:
    """Of the wanted videos. Folders of stills hold labels and no walk, so they are left out."""
    study, skeleton, path = Study(project, GAIT), project.require_skeleton(), project.folder / FOLDER / "passes.json"
    body, every = quadruped(skeleton), project.videos()
    videos = [video for video in every if video.info.consecutive and wanted(video)]
    common = hashlib.sha256(repr((version("tleap"), VERSION, skeleton, study.settings)).encode()).hexdigest()
    kept: dict[str, tuple[str, list[_Stored]]] = {}
    with suppress(OSError, msgspec.DecodeError):  # all of it can be worked out again
        kept = msgspec.json.decode(path.read_bytes(), type=dict[str, tuple[str, list[_Stored]]])
    now = {video.id: kept[video.id] for video in every if video.id in kept}
    try:
        for number, video in enumerate(videos, 1):
            report(f"Measuring {video.name} ({number} of {len(videos)})")
            key = common + _fingerprint(project, study, video)
            if video.id not in now or now[video.id][0] != key:
                now[video.id] = key, [_measured(detail, body) for detail in study.details(video)]
    finally:  # a run that is stopped keeps what it has done
        if now != kept:
            with suppress(OSError), atomic_write(path) as draft:
                draft.write_bytes(msgspec.json.encode(now))
    return [own.of(video) for video in videos for own in now[video.id][1]]


def _fingerprint(project: Project, study: Study, video: Video) -> str:
    """Of all that is the video's own and bears on its passes. Its tags do not."""
    model = study.model_of(video)
    facts = (model and model.id, video.info, project.scene(video.id), bool(project.locate(video)))
    digest = hashlib.sha256(repr(facts).encode())
    try:
        source = VideoPoses(project, video, model.id if model else None)
        poses = source.read()
    except TleapError as error:
        digest.update(str(error).encode(errors="replace"))
    else:
        digest.update(repr([source.track(id_) for id_ in poses.tracks]).encode())
        digest.update(repr(model and project.predictions.frames_done(model.id, video)).encode())
        for values in (poses.frame, poses.track, poses.xy, poses.confidence, poses.origin):
            digest.update(values.tobytes())
    return digest.hexdigest()


def _measured(detail: StudyDetail, body: Quadruped) -> _Stored:
    row, track, measures = detail.row, detail.steady, detail.measures
    place = row.track, row.pass_number, (row.frames.start, row.frames.stop) if row.frames else None
    # A slant foreshortens the back and the steps.
    if not (track and measures and measures.events) or SLANTED in measures.reasons:
        return _Stored(*place, f"{row.reason} {row.advice}".strip())
    if not track.raw.timed:
        return _Stored(*place, NO_FRAME_RATE)
    try:
        return _Stored(*place, traits=traits_of(track, body, measures))
    except UnmeasurableError as error:
        return _Stored(*place, str(error))


def scores_of(passes: Sequence[Pass], tag: str) -> dict[Pass, float]:
    """A video's score is that of its only pass, or of the passes of its subject if only one animal can be that."""
    by_video: dict[str, list[Pass]] = {}
    for own in passes:
        by_video.setdefault(own.row.video.id, []).append(own)
    scores: dict[Pass, float] = {}
    for every in by_video.values():
        video = every[0].row.video
        hers = [own for own in every if len(every) == 1 or (video.subject and own.row.subject == video.subject)]
        if len({own.row.track for own in hers}) > 1:
            hers = [own for own in hers if own.row.track and own.row.track.subject]
        if (score := score_number(video.tags.get(tag, ""))) is not None:
            scores |= dict.fromkeys(hers, score)
    return scores
