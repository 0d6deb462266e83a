import multiprocessing
import queue
from pathlib import Path

from core.jobs import messages
from core.jobs.worker import Worker
from core.project.project import Project


def test_a_killed_worker_is_reported_and_replaced(trained):
    events = queue.Queue()

    def outcome(job):
        worker.submit(job)
        heard = [events.get(timeout=120)]
        while not isinstance(heard[-1], messages.Finished):
            heard.append(events.get(timeout=120))
        return heard

    with Project(trained) as project:
        card, video = project.current_model(), project.videos()[0]
        job = messages.FrameJob(card, project.models.weights(card.id), video.id, project.media(video), 20)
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
