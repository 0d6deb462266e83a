"""Train the starter's heads again, from livestock and cattle-chute, and put them into `resources/starter`.

The first stage learns from livestock alone, so its score on cattle-chute is that of a site it never saw. The second
stage adds the chute, except for the passes that a project of it holds out. Run it again to go on after an interruption.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import msgspec
from safetensors.torch import load_file, save_file

from benchmarks.common import DATA, add
from core.evaluation.splitting import make_split
from core.learning.inference.tracker import DEFAULT_PRESENCE
from core.learning.training.initialization import StoredModel
from core.learning.training.run import train_model
from core.learning.training.trainer import Callbacks
from core.pose.labels import Labels
from core.pose.models import ModelCard, TrainSettings
from core.pose.networks import NETWORKS, STARTER
from core.pose.presets import load_skeleton
from core.pose.splits import Split
from core.project.model_store import CARD_FILE, WEIGHTS_FILE
from core.project.project import Project, is_project
from core.project.snapshot import Snapshot
from core.project.starter import FOLDER as SHIPPED

STEPS = (2800, 2000)
VALIDATION_INTERVAL = 40
"""One still in so many is kept for watching the training."""


def open_project(folder: Path) -> Project:
    if is_project(folder):
        return Project(folder)
    project = Project.create(folder, load_skeleton("quadruped"))
    for path in (*sorted((DATA / "livestock").iterdir()), DATA / "cattle-chute"):
        add(project, [path])
    return project


def snapshots(project: Project) -> tuple[Snapshot, Snapshot]:
    labels, videos = project.labels(), project.videos()
    train: Labels = {}
    validation: Labels = {}
    for video in (video for video in videos if video.info.images):
        for frame, found in labels[video.id].items():
            (train if frame % VALIDATION_INTERVAL else validation).setdefault(video.id, {})[frame] = found
    chute = make_split([video for video in videos if not video.info.images], labels)
    print("Kept out:", *sorted({video.subject for video in chute if video.membership.split != Split.TRAIN}))
    passes = {video.id: labels[video.id] for video in chute if video.membership.split == Split.TRAIN}
    media, skeleton = project.found_media(videos), project.require_skeleton()
    first, second = (
        Snapshot(skeleton, {id_: media[id_] for id_ in own}, own, validation) for own in (train, train | passes)
    )
    return first, second


def train(project: Project, snapshot: Snapshot, steps: int, parent: ModelCard | None) -> ModelCard:
    parent_id = parent.id if parent else None
    if card := next((card for card in project.model_cards() if card.parent == parent_id), None):
        return card
    usual = NETWORKS[STARTER].usual_steps(sum(map(len, snapshot.train.values())))
    settings = TrainSettings(STARTER, pretrained=False, schedule=steps / usual)
    callbacks = Callbacks(warn=print, report=lambda progress: print(progress, flush=True) if progress.pck else None)
    checkpoint = project.folder / "checkpoint.safetensors"
    start = StoredModel.of(project.models, parent) if parent else None
    card = train_model(snapshot, settings, project.models, start, None, time.monotonic(), callbacks, checkpoint)
    assert card is not None
    return card


def ship(project: Project, card: ModelCard, folder: Path) -> None:
    """In half precision, and under an id that changes with the weights."""
    weights = load_file(project.models.weights(card.id))
    folder.mkdir(exist_ok=True)
    save_file({name: value.half() for name, value in weights.items()}, folder / WEIGHTS_FILE)
    (folder / WEIGHTS_FILE).chmod(0o644)
    shipped = replace(
        card,
        id=f"{STARTER}-{card.id.rpartition('-')[2]}",
        settings=TrainSettings(STARTER),
        parent=None,
        presence=DEFAULT_PRESENCE,  # its own is for the sites that it knows, where it is surer
        steps=card.earlier_steps + card.steps,
        earlier_steps=0,
        validation_pck=None,
    )
    (folder / CARD_FILE).write_bytes(msgspec.json.encode(shipped))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the project that holds both stages' models")
    parser.add_argument("--longer", type=float, default=1, help="so many times the steps, as for a GPU")
    options = parser.parse_args()
    with open_project(options.folder) as project:
        card = None
        for snapshot, steps, folder in zip(
            snapshots(project), STEPS, (options.folder / "first-stage", SHIPPED), strict=True
        ):
            card = train(project, snapshot, round(options.longer * steps), card)
            print(f"Model {card.id}: {card.steps} steps in {card.seconds:.0f} s", flush=True)
            ship(project, card, folder)


if __name__ == "__main__":
    main()
