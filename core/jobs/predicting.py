"""The jobs that predict: whole videos, one frame, and trials."""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from copy import copy
from functools import lru_cache
from pathlib import Path

from core.errors import StoppedError, TleapError
from core.evaluation.trials import Trial
from core.jobs import messages
from core.jobs.messages import Event, FrameJob, PredictJob, TrialJob
from core.learning.inference.answers import Answer, answerer, as_predictions
from core.learning.inference.instances import merged_heat
from core.learning.inference.loading import load_predictor
from core.learning.inference.pipeline import GROUP_FRAMES, detect_alone, detect_frames
from core.learning.inference.top_down import TopDownPredictor
from core.media.clips import ClipReader
from core.media.opening import Media
from core.media.source import Reader
from core.pose.arrays import Floats
from core.pose.models import ModelCard
from core.pose.predictions import Predictions
from core.project.prediction_store import PredictionStore
from core.project.records import Video

_STARTER_PART_FRAMES = 32
"""It is so slow that a usual part would show nothing for minutes, and be lost on stopping."""
_BEFORE_SHOWN, _AFTER_SHOWN = 64, 128
"""About so many frames around the one on screen make a part of their own, which is predicted first."""


class PredictionRunner:
    """Keeps the last model, and the last single frame's video, open for the next job."""

    def __init__(self, emit: Callable[[Event], None], should_stop: Callable[[], bool]) -> None:
        self._emit = emit
        self._should_stop = should_stop
        self._loaded: tuple[Path, TopDownPredictor] | None = None
        self._reader: Callable[[Media], ClipReader] = lru_cache(1)(lambda media: ClipReader(media.open(), media.info))

    def videos(self, job: PredictJob) -> None:
        todo = {video.id: job.predictions.missing(job.model.id, video) for video, _ in job.videos}
        total, done = sum(len(part) for parts in todo.values() for part in parts), 0
        self._predictor(job.model, job.weights)  # a damaged model is an error, not a warning for each video
        for video, media in (pair for pair in job.videos if todo[pair[0].id]):
            try:
                with media.open() as reader, closing(self._video(job, video, reader, todo[video.id])) as frames:
                    for _ in frames:
                        done += 1
                        if done % GROUP_FRAMES == 0 or done == total:
                            self._emit(messages.PredictProgress(video.name, done, total))
            except StoppedError:
                return
            except TleapError as error:  # one bad video does not stop the others
                self._emit(messages.Warned(str(error)))

    def frame(self, job: FrameJob) -> None:
        predictor = self._predictor(job.model, job.weights, job.heat)
        animals = detect_alone(predictor, self._reader(job.media), job.frame, job.bars)
        answer = answerer(job.model.animals, job.model.presence)(animals)
        heat = merged_heat(answer.animals if job.model.animals.several and answer.animals else animals[:1])
        found = _predictions([answer], job.model)
        self._emit(messages.FrameReady(job.model.id, job.video, job.frame, found, job.bars, heat))

    def trials(self, job: TrialJob) -> None:
        """A video's trials run side by side, so that each frame is decoded once."""
        todo: dict[str, dict[str, Trial]] = defaultdict(dict)
        for trial in job.trials:
            if not job.predictions.has_trial(job.model.id, trial.name):
                todo[trial.video][trial.name] = trial
        total, done = sum(len(trial.bars) for trials in todo.values() for trial in trials.values()), 0
        for video, trials in todo.items():
            media, predictor = job.media[video], self._predictor(job.model, job.weights)
            found: dict[str, list[Answer]] = {name: [] for name in trials}
            steps = sorted((frame, name) for name, trial in trials.items() for frame in trial.bars)
            with media.open() as opened:
                reader = ClipReader(opened, media.info)
                for frame, name in steps:
                    trial = trials[name]
                    animals = detect_alone(predictor, reader, frame, trial.bars[frame], trial.crops.get(frame))
                    found[name].append(answerer(job.model.animals, 0 if trial.forced else job.model.presence)(animals))
                    done += 1
                    self._emit(messages.PredictProgress(media.path.name, done, total))
                    if self._should_stop():
                        return
            for name, rows in found.items():
                _store(job).write_trial(job.model.id, name, _predictions(rows, job.model))

    def _video(self, job: PredictJob, video: Video, reader: Reader, parts: list[range]) -> Generator[None, None, None]:
        """Yields after each frame. Parts that follow each other share one pass, and so their context."""
        predictor, ends = copy(self._predictor(job.model, job.weights)), {part.stop for part in parts}
        predictor.should_stop, gaps = self._should_stop, _joined(parts)
        if job.shown and job.shown[0] == video.id:
            gaps = _beginning_at(gaps, (job.shown[1] // _BEFORE_SHOWN - 1) * _BEFORE_SHOWN)
            ends |= {job.shown[1] + _AFTER_SHOWN, *(gap.stop for gap in gaps)}
        if job.model.is_starter:
            ends |= set(range(0, video.info.frames, _STARTER_PART_FRAMES))
        for gap in gaps:
            choose = answerer(
                job.model.animals, job.model.presence, video.info.consecutive, _last_pose(job, video, gap)
            )
            found: list[Answer] = []
            start = gap.start
            for frame, answer in enumerate(detect_frames(predictor, reader, video.info, gap), gap.start):
                if isinstance(answer, TleapError):
                    self._emit(messages.Warned(str(answer)))
                else:
                    found.append(choose(answer))
                if isinstance(answer, TleapError) or frame + 1 in ends:  # what precedes an unreadable frame is kept
                    if found:
                        if not job.weights.exists():  # writing would make the project's folder again
                            raise TleapError(f"{job.weights}: the model has gone. Is its drive connected?")
                        _store(job).write(job.model.id, video, start, _predictions(found, job.model))
                        self._emit(messages.PartReady(job.model.id, video.id))
                    start, found = frame + 1, []
                yield

    def _predictor(self, card: ModelCard, weights: Path, heat: bool = False) -> TopDownPredictor:
        if self._loaded is None or self._loaded[0] != weights:
            self._loaded = weights, load_predictor(card, weights)
            self._emit(messages.DeviceChosen(self._loaded[1].backend.description))
        self._loaded[1].keeps_heat = heat
        return self._loaded[1]


def _store(job: PredictJob | TrialJob) -> PredictionStore:
    return job.predictions.in_order(job.model.keypoints)


def _predictions(answers: Sequence[Answer], model: ModelCard) -> Predictions:
    return as_predictions(answers, len(model.keypoints), model.animals)


def _joined(parts: Sequence[range]) -> list[range]:
    gaps: list[range] = []
    for part in parts:
        gaps.append(range(gaps.pop().start, part.stop) if gaps and gaps[-1].stop == part.start else part)
    return gaps


def _beginning_at(gaps: Sequence[range], frame: int) -> list[range]:
    """The same frames: first those from this one on, and then those before it."""
    later = (range(max(gap.start, frame), gap.stop) for gap in gaps)
    earlier = (range(gap.start, min(gap.stop, frame)) for gap in gaps)
    return [gap for gap in (*later, *earlier) if gap]


def _last_pose(job: PredictJob, video: Video, part: range) -> Floats | None:
    """Of the animal with which the part before ended. If that is still to do, of the parent's animal."""
    store, before = _store(job), range(part.start - 1, part.start)
    models = filter(None, [job.model.id, job.model.parent])
    model = next((own for own in models if any(before.start in done for done in store.parts(own, video))), None)
    if not (model and video.info.consecutive):
        return None
    poses = store.read_frames(model, video, before).table.xy
    return poses[0] if len(poses) else None
