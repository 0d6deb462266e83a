import multiprocessing
import queue
import shutil
import threading
import time
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import replace
from multiprocessing.connection import wait
from pathlib import Path

import numpy as np
import pytest

from core.jobs import messages, predicting
from core.jobs.prepare import prepare_prediction, prepare_reading, prepare_training
from core.jobs.run import Runner
from core.jobs.worker import Worker
from core.learning.data.extraction import SampleExtractor
from core.learning.inference.top_down import TopDownPredictor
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


def test_an_idle_worker_gives_its_memory_back_and_takes_the_next_job(copy):
    events, job = queue.Queue(), messages.LinkJob((), copy.predictions)
    worker = Worker(lambda *news: events.put((news[1], multiprocessing.active_children())), False, idle_seconds=0.05)
    try:
        for _ in range(2):
            worker.submit(job)
            finished, processes = events.get(timeout=120)
            assert finished == messages.Finished()
            assert all(wait([process.sentinel], timeout=120) for process in processes)
    finally:
        worker.close()
    assert worker.rests == 2


def fresh_prediction(project):
    shutil.rmtree(project.predictions.folder, ignore_errors=True)
    return prepare_prediction(project, project.current_model(), project.videos()[:1])


def test_the_frames_on_screen_are_predicted_first_and_get_the_same_answers(copy, monkeypatch):
    monkeypatch.setattr(predicting, "_BEFORE_SHOWN", 8)
    monkeypatch.setattr(predicting, "_AFTER_SHOWN", 6)
    model, video, ready, answers = copy.current_model().id, copy.videos()[0], [], []

    def listen(event):
        if isinstance(event, messages.PartReady):
            ready.append(copy.predictions.missing(model, video))

    for shown in (None, (video.id, 27)):
        Runner(listen, lambda: False).run(replace(fresh_prediction(copy), shown=shown))
        answers.append(copy.predictions.read_frames(model, video).table.xy)
    assert ready == [[], [range(16), range(33, 40)], [range(16)], []]
    assert np.array_equal(*answers)


@pytest.mark.parametrize("ctrl_c", [False, True])
def test_stopping_does_not_wait_for_the_frames_that_were_begun(copy, monkeypatch, ctrl_c):
    begun, looks, poses = threading.Event(), [], TopDownPredictor._poses

    def look(self, *given):
        looks.append(found := poses(self, *given))
        begun.set()
        while not self.should_stop():
            time.sleep(0.01)
        return found

    def interrupt(_):
        begun.wait()
        raise KeyboardInterrupt

    monkeypatch.setattr(TopDownPredictor, "_poses", look)
    if ctrl_c:
        monkeypatch.setattr(Future, "result", interrupt)
    with pytest.raises(KeyboardInterrupt) if ctrl_c else nullcontext():
        Runner(lambda _: None, lambda: begun.is_set() and not ctrl_c).run(job := fresh_prediction(copy))
    assert 1 <= len(looks) <= 3 and not copy.predictions.parts(job.model.id, copy.videos()[0])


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
