"""From "Retrain on corrections" with the shortest limit to new predictions on the open clip, in the window's worker."""

import queue
import shutil
import time

from benchmarks.common import add, benchmark, horses
from core.jobs import local, messages
from core.jobs.messages import Event, Job
from core.jobs.prepare import prepare_prediction, prepare_reading, prepare_training
from core.jobs.worker import Worker
from core.pose import corrections
from core.pose.models import QUICK_MINUTES, TrainSettings
from core.pose.splits import Split
from core.project.poses import VideoPoses

_CASES = ("Pressed at once after opening the project", "After the window has read ahead", "The next")


def main() -> None:
    news: queue.SimpleQueue[Event] = queue.SimpleQueue()
    cold, warm = (Worker(lambda _, event: news.put(event), background=True) for _ in range(2))

    def carry_out(worker: Worker, job: Job | None) -> list[Event]:
        assert job is not None
        worker.submit(job)
        heard = [news.get()]
        while not isinstance(heard[-1], messages.Finished):
            heard.append(news.get())
        return heard

    with benchmark(__doc__, minutes=10) as run, run.project() as project:
        add(project, horses(range(1, 25)))
        add(project, horses(range(25, 31)), Split.TEST)
        model = run.train(project)
        with run.project(shutil.copytree(project.folder, run.folder / f"copy-{time.time_ns()}").name) as copy:
            copy.set_current_model(model.id)
            video = next(video for video in copy.videos() if video.id in model.trained_on)
            local.predict(copy, [video])
            poses = VideoPoses(copy, video, model.id)
            for frame, (title, worker) in enumerate(zip(_CASES, (cold, warm, warm), strict=True)):
                shown = poses.frame(frame)
                moved = corrections.place(shown.poses[0], 0, shown.poses[0].xy[0] + 2)
                copy.put_labels("Correct", video.id, {frame: shown.with_pose(0, moved)})
                if frame == 1:
                    began = time.perf_counter()
                    carry_out(worker, prepare_reading(copy))
                    run.report("Reading ahead, from the first correction, s", time.perf_counter() - began)
                began = time.perf_counter()
                heard = carry_out(worker, prepare_training(copy, TrainSettings(minutes=QUICK_MINUTES)))
                (card,) = (event.card for event in heard if isinstance(event, messages.ModelReady))
                copy.set_current_model(card.id)
                carry_out(worker, prepare_prediction(copy, card, [video]))
                seconds = time.perf_counter() - began
                run.report(f"{title}, {card.frames} labelled frames, s", seconds, most=15)
                run.report("  of which not in training steps, s", seconds - card.learning_seconds)
                run.report("  steps", card.steps)
    cold.close()
    warm.close()


if __name__ == "__main__":
    main()
