"""The command that predicts, here or on a cluster."""

from typing import Annotated

import typer

from core.cli.common import Folder, open_project
from core.errors import TleapError, counted


def predict(
    folder: Folder,
    videos: Annotated[
        list[str] | None, typer.Argument(help="Names or paths. Default: all that are not yet done.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
) -> None:
    """Predict with the current model, or else the starter. A path that is new to the project is imported first."""
    from core.exchange.lookup import named_videos
    from core.jobs import local
    from core.jobs.console import progress
    from core.jobs.starting import can_propose, model_or_starter

    with open_project(folder) as project, progress(warnings=False) as show:
        if not (project.current_model() or can_propose(project)):
            project.require_model()  # before anything is imported
        chosen = named_videos(project, videos) if videos else local.predictable(project)
        model = model_or_starter(project)
        failures = local.predict(project, chosen, model, show.event, scheduler)
        done = sum(project.predictions.frames_done(model.id, video) for video in chosen)
    print(f"Model {model.id} has predicted {counted(done, 'frame')}.")
    if model.only_proposes:
        print("These poses are the starter's proposals. Correct a few frames and train, to get a model of your own.")
    if failures:
        raise ExceptionGroup("some videos were skipped", [TleapError(message) for message in failures])
