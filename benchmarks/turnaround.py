"""From "Retrain on corrections" with the quick budget to new predictions on the open clip, in the window's worker."""

import queue
import shutil
import time

from benchmarks.common import add, benchmark, horses
from core.jobs import local, messages
from core.jobs.messages import Event, Job
from core.jobs.prepare import prepare_prediction, prepare_training
from core.jobs.worker import Worker
from core.pose import corrections
from core.pose.labels import FrameLabels
from core.pose.models import TrainSettings
from core.pose.splits import Split

QUICK_MINUTES = 0.5
_START_UP_SECONDS = 8
"""The window starts its worker as a project opens, long before anyone has made a correction."""


def main() -> None:
    news: queue.SimpleQueue[Event] = queue.SimpleQueue()
    worker = Worker(lambda _, event: news.put(event), background=True)

    def carry_out(job: Job) -> list[Event]:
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
            found, _ = copy.predictions.read_video(model.id, video)
            worker.start()
            time.sleep(_START_UP_SECONDS)
            for frame, title in enumerate(("The first after opening the project", "The next")):
                (pose,) = corrections.as_shown(FrameLabels(), found.xy[frame])[0].poses
                copy.put_labels(
                    "Correct", video.id, {frame: FrameLabels((corrections.place(pose, 0, pose.xy[0] + 2),))}
                )
                began = time.perf_counter()
                heard = carry_out(prepare_training(copy, TrainSettings(minutes=QUICK_MINUTES)))
                (card,) = (event.card for event in heard if isinstance(event, messages.ModelReady))
                copy.set_current_model(card.id)
                carry_out(prepare_prediction(copy, card, [video]))
                seconds = time.perf_counter() - began
                run.report(f"{title}, {card.frames} labelled frames, s", seconds, most=30)
                run.report("  of which not in training steps, s", seconds - card.learning_seconds, most=3)
            worker.close()


if __name__ == "__main__":
    main()
