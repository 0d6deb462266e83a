import csv
from dataclasses import replace

import numpy as np
import pytest
from safetensors.torch import load_file

from core.errors import TleapError
from core.experiments.cowalk import CoWalk
from core.experiments.planning import plan_experiment
from core.experiments.protocol import ExperimentScale
from core.jobs import local, messages
from core.pose.geometry import paper_crop
from core.pose.predictions import Predictions
from core.pose.splits import Split
from core.project.project import DATABASE
from core.synthetic.clips import Walk, write_walk
from tests.helpers import SMALL, imported, mouse_folder

TINY = ExperimentScale(width=0.0625, steps=2)


@pytest.fixture
def herd(project, tmp_path):
    for seed in range(3):
        write_walk(Walk(2 * seed, 17, SMALL), tmp_path / f"cow{seed}.mp4", 1)
    imported(project, *tmp_path.glob("*.xml"))
    return project


def table(page, name):
    with page.with_name(f"{name}.csv").open(encoding="utf-8") as file:
        return {row[0]: row[1:] for row in csv.reader(file)}


def store_answers(run, test, wrong_points):
    """The labels themselves, with this many of the 17 points far off."""
    for trial in test.trials:
        xy = np.array([[test.labels[trial.video, frame].poses[0].xy] for frame in trial.bars])
        xy[:, :, :wrong_points] += 1000
        answers = Predictions(xy, np.ones(xy.shape[:-1], np.float32), np.zeros(len(xy), bool))
        run.predictions.write_trial(run.model().id, trial.name, answers)


def test_samples_do_not_overlap_and_are_cropped_by_their_first_frame(herd):
    data, video = CoWalk(herd, TINY), herd.videos()[0]
    own = [sample for sample in data.samples if sample.key[0] == video.id]
    assert [sample.key[1] for sample in own] == [3, 7, 11, 15]
    assert own[1].crop == paper_crop(herd.frame_labels(video.id, 4).poses[0].xy)
    (train, test), (few, known, unknown) = data.thirty(), data.ten()
    assert [len(part) for part in (train, test, few, known, unknown)] == [10, 2, 2, 2, 8]
    assert not {s.key for s in train} & {s.key for s in test}
    assert {s.animal for s in few} == {s.animal for s in known} and few[0].animal not in {s.animal for s in unknown}


def test_the_cow_experiments_share_runs_and_leave_the_project_as_it_was(herd):
    before = (herd.folder / DATABASE).read_bytes()
    occlusion, generalisation, depth = local.experiment(herd, ["occlusion", "generalization", "depth"], TINY)
    assert (herd.folder / DATABASE).read_bytes() == before and herd.current_model() is None
    assert len(list((herd.folder / "experiments" / "runs").iterdir())) == 6
    scores = table(occlusion, "pck")
    assert scores["Published: T-LEAP, T=2"][-1] == "88.4"
    assert table(generalisation, "pck")["Test set"] == ["All", "Head", "Spine", "Carpal/tarsal", "Fetlock", "Hoof"]
    assert table(depth, "pck")["Depth 4"][0] == scores["T-LEAP, T=2"][0]
    page = occlusion.read_text("utf-8")
    assert "SAME ANIMALS IN TRAINING" in page and "0.0625 of the published width" in page
    assert occlusion.with_name("pck.png").stat().st_size > 5000

    # Two steps of training find nothing, so the stored answers are replaced by ones with a known score.
    for name, run in plan_experiment(herd, "occlusion", TINY).runs.items():
        for number, test in enumerate(run.tests.values()):
            store_answers(run, test, wrong_points=3 * number if name == "LEAP" else number)
    (occlusion,) = local.experiment(herd, ["occlusion"], TINY)
    scores = {name: list(map(float, table(occlusion, "pck")[name])) for name in ("LEAP", "T-LEAP, T=2")}
    assert scores["LEAP"] == pytest.approx([100, 82.4, 64.7, 47.1, 29.4], abs=0.05)
    assert scores["T-LEAP, T=2"] == pytest.approx([100, 94.1, 88.2, 82.4, 76.5], abs=0.05)


def test_a_stopped_run_goes_on_where_it_was(herd):
    size, events = replace(TINY, steps=8), []
    (run,) = plan_experiment(herd, "generalisation", size).runs.values()
    assert (
        local.experiment(herd, ["generalisation"], size, events.append, lambda: messages.Status("Training") in events)
        == []
    )
    checkpoint = run.folder / "checkpoint.safetensors"
    assert run.model() is None and load_file(checkpoint)["loop/steps"] == 1
    checkpoint.write_bytes(b"damaged" + (saved := checkpoint.read_bytes()))
    with pytest.raises(TleapError, match="checkpoint is damaged"):
        local.experiment(herd, ["generalisation"], size)
    checkpoint.write_bytes(saved)
    assert len(local.experiment(herd, ["generalisation"], size)) == 1
    card = run.model()
    assert card.steps == 8 and not checkpoint.exists()
    assert len(local.experiment(herd, ["generalisation"], size)) == 1 and run.models.cards() == [card]


def test_the_mouse_ablations_break_the_score_down_by_file_name(project, tmp_path):
    text = "name\n1 1 40 40\n10 5 5 15 15 15 10 45"
    imported(project, mouse_folder(tmp_path / "train", {f"white_70cm_{n}": text for n in range(3)}))
    imported(project, mouse_folder(tmp_path / "test", {"black_60cm_1": text, "white_80cm_1": text}), split=Split.TEST)
    with pytest.raises(TleapError, match="need labelled video"):
        local.experiment(project, ["occlusion"], TINY)
    (page,) = local.experiment(project, ["ablations"], replace(TINY, steps=1))
    assert table(page, "background")["Model"] == ["black", "white"]
    assert table(page, "camera-height")["Published: CPM"] == ["84.6", "64.6"]
    curves = table(page, "thresholds")
    assert curves.pop("Model") == ["0", "0.1", "0.2", "0.3", "0.4", "0.5"]
    assert sum(not name.startswith("Published") for name in curves) == 9
