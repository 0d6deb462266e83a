"""The commands that train: a project's model, and the papers' experiments."""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from core.cli.common import Folder, open_project
from core.errors import TleapError, counted
from core.experiments.names import EXPERIMENTS
from core.pose.models import ModelCard, TrainSettings
from core.pose.networks import NETWORKS

_USUAL = TrainSettings()
AsPublished = Annotated[
    bool, typer.Option("--as-published", help="The papers' networks: train by the paper's own recipe.")
]
Seed = Annotated[int, typer.Option(min=0)]


def train(
    folder: Folder,
    model: Annotated[str, typer.Option(help=f"One of: {', '.join(NETWORKS)}.")] = _USUAL.model,
    minutes: Annotated[
        float | None, typer.Option(help="Train for this long, start-up included. By default, until the model is good.")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Go on from this model, with its network.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Do not start from the current model.")] = False,
    weights: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Take the pretrained weights from this folder, instead of downloading them."
        ),
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Train a new model without pretrained weights.")
    ] = False,
    seed: Seed = 0,
    context: Annotated[bool, typer.Option(help="fast: on video, use the frames before and after.")] = True,
    occluders: Annotated[bool, typer.Option(help="fast: train with synthetic posts and rails.")] = True,
    starter: Annotated[bool, typer.Option(help="fast: with few labels, begin by adapting the starter.")] = True,
    backbone: Annotated[
        str, typer.Option(metavar="resnet18|resnet50", help="fast: by default, the larger from 10 minutes on a GPU.")
    ] = _USUAL.backbone,
    depth: Annotated[int, typer.Option(metavar="3|4", help="leap, t-leap: groups in the encoder.")] = _USUAL.depth,
    frames: Annotated[int, typer.Option(metavar="1|2|4", help="t-leap: frames in a sample.")] = _USUAL.frames,
    aspp_block: Annotated[
        int, typer.Option(metavar="2|3|0", help="aspp-unet: the block with ASPP; 0 for none.")
    ] = _USUAL.aspp_block,
    aspp_rates: Annotated[str, typer.Option(metavar="1,2,4|2,4,8|4,8,12", help="aspp-unet: its rates.")] = "1,2,4",
    skips: Annotated[bool, typer.Option(help="aspp-unet: fuse deep and shallow features.")] = True,
    width: Annotated[
        float | None,
        typer.Option(help="The papers' networks: a share of the published channels. By default it suits a CPU."),
    ] = None,
    schedule: Annotated[
        float | None, typer.Option(help="A share of the usual or published steps, instead of --minutes.")
    ] = None,
    as_published: AsPublished = False,
) -> None:
    """Train a model, or retrain the current one. Ctrl+C stops and keeps the best so far."""
    from core.cli.reports import print_advice
    from core.jobs import local
    from core.jobs.console import interruption, progress
    from core.jobs.prepare import continuation
    from core.review.advice import advise

    settings = TrainSettings(
        model.casefold(),
        minutes,
        seed,
        weights=str(weights) if weights else None,
        pretrained=not from_scratch,
        context=context,
        occluders=occluders,
        backbone=backbone,
        starter=starter,
        depth=depth,
        frames=frames,
        aspp_block=aspp_block,
        aspp_rates=tuple(map(int, re.findall(r"\d+", aspp_rates))),
        skips=skips,
        width=width,
        schedule=schedule,
        as_published=as_published,
    )
    with open_project(folder) as project, progress() as show, interruption() as interrupted:
        settings, parent = continuation(project, settings, start, fresh or from_scratch)
        card = local.train(project, settings, fresh or from_scratch, show.event, interrupted, parent)
    _print_outcome(card, shlex.quote(str(folder)))
    if not card.worse_than:
        with open_project(folder) as project:
            print_advice(advise(project, card), folder)


def _print_outcome(card: ModelCard, folder: str) -> None:
    if card.worse_than:
        print(f"Model {card.id}. {card.worse_than.text} So the current model stays.")
        print(f"To use the new one anyway: tleap info {folder} --current {card.id}")
    else:
        print(f"Model {card.id}. It is now the current model.")
    if card.checks and not card.worse_than:
        frames = counted(len(card.checks.validation), "validation frame")
        print(f"{card.validation_pck:.1f}% of keypoints are correct on {frames}.")
    if card.is_starter:
        print("It is the starter, adapted to your labels. It is the best model from so few, but predicts slowly.")
    if card.steps_left and not card.is_starter:
        print(f"{card.unfinished_text} To go on: tleap train {folder} --from {card.id}")


def experiment(
    folder: Folder,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help=f"Any of: {', '.join(EXPERIMENTS)}.")],
    full: Annotated[bool, typer.Option("--full", help="Everything as published, which needs a GPU.")] = False,
    width: Annotated[float | None, typer.Option(help="A share of the published channels. Default: 0.125.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Of each run. Default: a few minutes' worth.")] = None,
    as_published: AsPublished = False,
    seed: Seed = 0,
) -> None:
    """Repeat the papers' experiments on this project's labels. Ctrl+C stops; the same command goes on."""
    from core.experiments.protocol import ExperimentScale
    from core.jobs import local
    from core.jobs.console import interruption, progress

    with open_project(folder) as project, progress() as show, interruption() as interrupted:
        pages = local.experiment(
            project, names, ExperimentScale(full, width, steps, as_published, seed), show.event, interrupted
        )
    for page in pages:
        print(f"Wrote {page}")
    if len(pages) < len(set(names)):
        raise TleapError("Stopped before the end. Run the same command to go on from here.")
