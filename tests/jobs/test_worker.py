import multiprocessing
import queue
from pathlib import Path

from core.jobs import messages
from core.jobs.prepare import prepare_reading, prepare_training
from core.jobs.run import Runner
from core.jobs.worker import Worker
from core.learning.data.extraction import SampleExtractor
from core.pose.models import TrainSettings
from core.project.project import DATABASE
from core.synthetic.clips import Walk, write_walk
from tests.helpers import SMALL, imported


def test_a_killed_worker_is_reported_and_replaced(copy):
    events = queue.Queue()

    def outcome(job):
        worker.submit(job)
        heard = [events.get(timeout=120)]
        while not isinstance(heard[-1], messages.Finished):
            heard.append(events.get(timeout=120))
        return heard

    card, video = copy.current_model(), copy.videos()[0]
    job = messages.FrameJob(card, copy.models.weights(card.id), video.id, copy.media(video), 20)
    victims = [True]

    def listen(_, event):
        if victims and victims.pop():
            multiprocessing.active_children()[0].kill()
        events.put(event)

    worker = Worker(listen, background=False)
    try:
        assert "stopped unexpectedly" in outcome(job)[-1].error
        *_, answer, finished = outcome(job)
        assert finished.error is None and answer.predictions.found.all()
        broken = messages.FrameJob(card, Path("gone.safetensors"), video.id, job.media, 20)
        assert "gone.safetensors" in outcome(broken)[-1].error
    finally:
        worker.close()
    assert not multiprocessing.active_children()


def test_reading_ahead_leaves_the_project_alone_and_spares_the_retraining_its_frames(copy, tmp_path, monkeypatch):
    (tmp_path / "new").mkdir()
    write_walk(Walk(30, frames=20, size=SMALL), tmp_path / "new" / "new.mp4", 2)
    imported(copy, tmp_path / "new")
    before, reads, read = (copy.folder / DATABASE).read_bytes(), [], SampleExtractor.read
    monkeypatch.setattr(
        SampleExtractor, "read", lambda self, keys, *rest: reads.extend(keys) or read(self, keys, *rest)
    )
    runner = Runner(lambda _: None, lambda: False)
    runner.run(job := prepare_reading(copy))
    assert len(reads) > 100 and (copy.folder / DATABASE).read_bytes() == before and copy.model_cards() == [job.parent]
    reads.clear()
    runner.run(prepare_training(copy, TrainSettings(minutes=0.02)))
    assert not reads and len(copy.model_cards()) == 2


def test_there_is_nothing_to_read_ahead_without_a_model(project, cows):
    imported(project, cows)
    assert prepare_reading(project) is None
