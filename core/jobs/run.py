"""Carrying out jobs. Only training is sure to load torch."""

import time
from collections.abc import Callable, Iterator

from core.errors import TleapError
from core.jobs import messages
from core.jobs.linking import link_videos
from core.jobs.messages import Event, ExperimentJob, FrameJob, Job, LinkJob, PredictJob, ReadJob, TrainJob, TrialJob
from core.jobs.predicting import PredictionRunner
from core.learning.backends.memory import is_out_of_memory
from core.learning.data.samples import SampleCache
from core.pose.models import ModelCard

_RESTARTED = (
    "There are now labels enough for a test set. The current model has trained on some of its frames, "
    "so this one starts afresh to get a fair score."
)
_NO_MEMORY = "Memory ran out. Your labels and all finished work are safe. Close other programs and try again."


class Runner:
    """Runs one job at a time."""

    def __init__(self, emit: Callable[[Event], None], should_stop: Callable[[], bool]) -> None:
        self._emit = emit
        self._should_stop = should_stop
        self._predictor = PredictionRunner(emit, should_stop)
        self._sample_cache = SampleCache()

    def warm_up(self) -> None:
        """Load what training needs, ahead of the first job."""
        from core.learning.training.run import warm_up

        warm_up()

    def run(self, job: Job) -> None:
        try:
            self._carry_out(job)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            self._sample_cache.samples = None
            raise TleapError(_NO_MEMORY) from error

    def _carry_out(self, job: Job) -> None:
        match job:
            case TrainJob():
                for card in self._train(job):
                    self._emit(messages.ModelReady(card))
            case ReadJob():
                from core.learning.training.run import read_ahead

                read_ahead(job.snapshot, job.models, job.parent, self._should_stop, self._sample_cache)
            case PredictJob():
                self._predictor.videos(job)
                link_videos(job.linking, self._emit, self._should_stop)
            case LinkJob():
                link_videos(job, self._emit, self._should_stop)
            case FrameJob():
                self._predictor.frame(job)
            case TrialJob():
                self._predictor.trials(job)
            case ExperimentJob():
                self._experiments(job)
            case messages.DescribeJob():
                from core.jobs.describing import describe_frames

                describe_frames(job, self._emit, self._should_stop)

    def _train(self, job: TrainJob) -> Iterator[ModelCard]:
        from core.learning.backends.device import choose_device
        from core.learning.training.few_labels import train_from_starter
        from core.learning.training.initialization import StoredModel
        from core.learning.training.loop import FitProgress
        from core.learning.training.run import train_model
        from core.learning.training.trainer import Callbacks

        self._emit(messages.DeviceChosen(choose_device().description))
        if job.restarted:
            self._emit(messages.Warned(_RESTARTED))
        started = time.monotonic() - max(time.time() - job.asked, 0)

        def report(progress: FitProgress) -> None:
            self._emit(messages.TrainProgress(time.monotonic() - started, *progress))

        callbacks = Callbacks(
            say=lambda text: self._emit(messages.Status(text)),
            warn=lambda message: self._emit(messages.Warned(message)),
            report=report,
            should_stop=self._should_stop,
        )
        inputs, cache = (job.snapshot, job.settings, job.models), self._sample_cache
        start = StoredModel.of(job.models, job.parent) if job.parent else None
        if job.from_starter:
            yield from train_from_starter(*inputs, start, job.current, started, callbacks, cache)
        elif card := train_model(*inputs, start, job.current, started, callbacks, job.checkpoint, cache):
            yield card

    def _experiments(self, job: ExperimentJob) -> None:
        from core.experiments.report import write_report  # Matplotlib is slow to load

        number, total = 0, sum(len(experiment.runs) for experiment in job.experiments)
        for experiment in job.experiments:
            for title, run in experiment.runs.items():
                number += 1
                self._emit(messages.RunBegan(f"{experiment.name}: {title}", number, total))
                checkpoint = run.folder / "checkpoint.safetensors"
                training = TrainJob(run.snapshot, run.settings, run.models, None, time.time(), checkpoint=checkpoint)
                card = run.model() or next(self._train(training), None)
                if card:
                    trials = tuple(trial for test in run.tests.values() for trial in test.trials)
                    weights = run.models.weights(card.id)
                    self._predictor.trials(TrialJob(card, weights, trials, experiment.media, run.predictions))
                if card is None or self._should_stop():
                    return
            self._emit(messages.ReportReady(experiment.name, write_report(experiment)))
