import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from core.errors import TleapError, WeightsUnavailableError
from core.evaluation.bar_sets import BarSet
from core.evaluation.splitting import assign_videos
from core.jobs import local, messages
from core.jobs.prepare import prepare_training
from core.learning.training import int8, quick
from core.learning.training.loop import FitResult
from core.learning.training.plan import TrainingPlan
from core.learning.training.trainer import Trainer
from core.learning.training.validation import Validation
from core.pose import corrections
from core.pose.labels import FrameLabels
from core.pose.models import QUICK_MINUTES, TrainSettings
from core.pose.skeleton_edits import add_keypoint
from core.pose.splits import Split
from core.project.poses import VideoPoses
from core.project.project import DATABASE
from core.synthetic.clips import Walk
from tests.helpers import SMALL, image_xml, imported, write_images, write_numbered, write_xml


def test_the_model_finds_unseen_cows_and_none_in_an_empty_scene(copy, tmp_path):
    held, (score,) = local.evaluate(copy)
    assert (held.split, score.seen_frames) == (Split.TEST, 0)
    assert score.errors.pck(0.2) > 85
    (tmp_path / "empty").mkdir()
    cv2.imwrite(str(tmp_path / "empty" / "a.png"), Walk(50, size=SMALL).scene[..., ::-1])
    video = imported(copy, tmp_path / "empty").entries[0].video
    assert local.predict(copy) == []
    found = copy.predictions.read_frames(score.model.id, video)
    assert found.done.all() and not len(found.table)


def test_test_frames_are_not_in_what_training_gets(copy):
    snapshot = prepare_training(copy, TrainSettings()).snapshot
    tested = {video.id for video in copy.videos() if video.membership.split == Split.TEST}
    assert tested and not tested & {*snapshot.train, *snapshot.validation, *snapshot.media}


@pytest.mark.parametrize("marked_empty", [False, True])
def test_a_quick_retraining_changes_only_what_its_corrections_need(copy, monkeypatch, marked_empty):
    copy.models.update(parent := replace(copy.current_model(), earlier_steps=5000))
    video, events = copy.videos()[0], []
    local.predict(copy, [video])
    shown = VideoPoses(copy, video, parent.id).frame(20)
    moved = shown.with_pose(0, corrections.place(shown.poses[0], 0, shown.poses[0].xy[0] + 3))
    copy.put_labels("Correct", video.id, {20: FrameLabels(empty=True) if marked_empty else moved})
    monkeypatch.setattr(TrainingPlan, "steps", 2)
    monkeypatch.setattr(TrainingPlan, "loading_seconds", 600)
    monkeypatch.setattr(quick, "_OLD_FRAMES", 0)
    child = local.train(copy, TrainSettings(minutes=QUICK_MINUTES), listen=events.append)
    assert (child.new_frames, child.ranges) == (1, parent.ranges) and child.validation_pck > 50
    assert not any(isinstance(event, messages.Warned) for event in events)
    before, after = (load_file(copy.models.weights(card.id)) for card in (parent, child))
    layers = ("pose.pyramid.backbone.layer2.0.conv1", "pose.pyramid.head", "locator.pyramid.head")
    assert [not before[f"{name}.weight"].equal(after[f"{name}.weight"]) for name in layers] == [
        False,
        True,
        marked_empty,
    ]


def test_stopping_a_retraining_keeps_a_model_that_knows_its_ancestry(copy):
    parent, video, events = copy.current_model(), copy.videos()[0], []
    local.predict(copy, [video])
    shown = VideoPoses(copy, video, parent.id).frame(20)
    copy.put_labels("Correct", video.id, {20: shown.with_pose(0, corrections.place(shown.poses[0], 0, (200, 230)))})
    moved = next(iter(parent.trained_on))
    assign_videos(copy, [moved], Split.TEST)

    def should_stop():
        return any(isinstance(event, messages.TrainProgress) for event in events)

    child = local.train(copy, TrainSettings(minutes=60), listen=events.append, should_stop=should_stop)
    assert (child.parent, child.new_frames, copy.current_model()) == (parent.id, 1, child)
    _, scores = local.evaluate(copy)
    assert [score.seen_frames for score in scores] == [len(parent.trained_on[moved])] * 2
    assert np.isfinite(scores[0].errors.pixels).any()


def test_a_clearly_worse_model_is_kept_but_does_not_replace_the_current_one(copy):
    good = copy.current_model()
    bad = local.train(copy, TrainSettings(schedule=0.002), fresh=True)
    assert copy.current_model() == good and copy.model_cards() == [good, bad]
    assert bad.worse_than.model == good.id and bad.worse_than.pck < 50 < 85 < bad.worse_than.current_pck
    same = local.train(copy, TrainSettings(schedule=0.002))
    assert same.worse_than is None and copy.current_model() == same


def test_a_failed_comparison_does_not_cost_the_new_model(copy, monkeypatch):
    def fail(*_):
        raise RuntimeError("out of memory")

    monkeypatch.setattr(Trainer, "compare", fail)
    assert local.train(copy, TrainSettings(schedule=0.002)) in copy.model_cards()


@pytest.mark.parametrize(
    ("scores", "rounds", "warned"),
    [([40, 95], 1, False), ([69, 70], 1, True), ([20, 70, 95], 2, False), ([0, 40, 70, 75, 99], 3, True)],
)
def test_training_goes_on_while_it_is_poor_and_improving(project, cows, monkeypatch, scores, rounds, warned):
    """The first score is that of the first round's middle, and each later one ends a round."""
    results = [Validation(pck, np.full(8, 1 - pck / 100), 0.5) for pck in scores]
    ends, events = iter(results[1:]), []

    def fit_round(self, *_):
        return FitResult(self.model, next(ends), self.plan.steps, halfway=results[0])

    monkeypatch.setattr(Trainer, "_fit_round", fit_round)
    monkeypatch.setattr(int8, "can_compile", lambda _: False)
    imported(project, *cows.glob("cow1.*"))
    card = local.train(project, TrainSettings(context=False, pretrained=False), listen=events.append)
    assert card.validation_pck == scores[rounds]
    assert any("validation points wrong" in getattr(event, "message", "") for event in events) == warned


def test_a_run_that_is_cut_short_says_so_and_can_be_continued(copy):
    short = local.train(copy, TrainSettings(minutes=0.01), fresh=True)
    assert short.steps_left > 10 * short.steps and "unfinished" in short.unfinished_text
    more = local.train(copy, TrainSettings(minutes=0.01), parent=short)
    assert (more.parent, more.steps_left) == (short.id, short.steps_left - more.steps)


def test_a_model_that_has_seen_a_new_test_set_is_not_retrained(project, cows):
    imported(project, *sorted(cows.glob("cow[12].*")))
    first = local.train(project, TrainSettings(schedule=0.002))
    assert local.evaluate(project)[0].split == Split.VALIDATION
    for video in project.videos():
        labels = project.video_labels(video.id)
        project.put_labels("More", video.id, {frame + 1: found for frame, found in labels.items()})
    job = prepare_training(project, TrainSettings())
    assert (job.restarted, job.parent, job.current) == (True, None, first)
    assert any(video.membership.holds(Split.TEST) for video in project.videos())


def test_one_bad_video_does_not_stop_the_others(copy, tmp_path):
    imported(copy, write_numbered(tmp_path / "a broken.mp4"))
    (tmp_path / "a broken.mp4").write_bytes(b"gone")
    (failure,) = local.predict(copy)
    assert "a broken.mp4" in failure
    assert not any(copy.predictions.missing(copy.current_model().id, video) for video in copy.videos()[1:])


def test_one_bad_image_does_not_stop_its_folder(copy, tmp_path):
    folder = write_images(tmp_path / "photos", [f"{number}.png" for number in range(20)])
    (folder / "5.png").write_bytes(b"damaged")
    imported(copy, folder)
    (video,) = copy.find_videos("photos")
    (failure,) = local.predict(copy, [video])
    assert "5.png" in failure and copy.predictions.missing(copy.current_model().id, video) == [range(5, 6)]


def test_undo_and_redo_leave_the_test_set_frozen(copy):
    before = copy.videos()
    assert copy.undo().title.startswith("Import") and copy.videos() == []
    copy.redo()
    assert copy.videos() == before


def test_a_damaged_model_is_named_and_does_not_lock_the_project(copy):
    (copy.models.folder / copy.current_model().id / "model.json").write_text("{")
    assert copy.model_cards() == [] and prepare_training(copy, TrainSettings()).parent is None
    with pytest.raises(TleapError, match=r"model\.json.*damaged"):
        local.predict(copy)


def test_too_few_labels_change_nothing(project, tmp_path):
    imported(project, write_numbered(tmp_path / "a.mp4"), write_xml(tmp_path / "a.xml", image_xml(1), "a.mp4"))
    before = (project.folder / DATABASE).read_bytes()
    with pytest.raises(TleapError, match="too few labels to train: 1 frame"):
        local.train(project)
    assert (project.folder / DATABASE).read_bytes() == before


def test_weights_come_from_a_folder_or_are_refused_by_name(copy, tmp_path):
    from huggingface_hub import hf_hub_download

    settings = TrainSettings(schedule=0.001, weights=str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"not weights")
    with pytest.raises(WeightsUnavailableError, match=r"model\.safetensors"):
        local.train(copy, settings, fresh=True)
    shutil.copyfile(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"), tmp_path / "model.safetensors")
    assert local.train(copy, settings, fresh=True).parent is None


def test_bars_are_scored_on_the_same_points_and_not_predicted_twice(copy):
    held, (clean,) = local.evaluate(copy)
    wall = BarSet(("hind", "fore", "head"), width=60)
    (score,) = local.evaluate_bars(copy, held, clean.model, [wall]).values()
    assert np.array_equal(score.errors.xy, clean.errors.xy) and score.under.all()
    assert score.errors.pck(0.5) < clean.errors.pck(0.5) - 30
    events = []
    local.evaluate_bars(copy, held, clean.model, [wall], events.append)
    assert events == []


@pytest.mark.parametrize("name", ["t-leap", "aspp-unet"])
@pytest.mark.parametrize("as_published", [False, True])
def test_a_papers_network_trains_and_predicts_like_the_default(copy, name, as_published):
    card = local.train(copy, TrainSettings(name, width=0.0625, schedule=1e-6, as_published=as_published))
    copy.set_current_model(card.id)
    assert card.parent is None and card.retraining_settings.as_published == as_published
    assert (card.framing.crop == ((200, 200) if name == "t-leap" else (640, 480))) == as_published
    assert (card.framing.mirror_order is None) == as_published
    video = copy.videos()[0]
    assert local.predict(copy, [video]) == [] and copy.predictions.frames_done(card.id, video) == 40


def test_a_model_in_format_1_still_predicts_and_retrains(copy):
    card = copy.current_model()
    path, weights = copy.models.folder / card.id / "model.json", copy.models.weights(card.id)
    old = json.loads(path.read_text()) | {"version": 1}
    old["settings"] = {name: old["settings"][name] for name in ("model", "minutes", "seed", "weights", "pretrained")}
    del old["offsets"], old["earlier_steps"], old["framing"]["cut"], old["backbone"], old["ranges"]
    path.write_text(json.dumps(old))
    save_file({name: value.clone() for name, value in load_file(weights).items() if "fusion" not in name}, weights)
    assert copy.current_model().title == "fast, single frame, no occluders"
    assert local.evaluate(copy)[1][0].errors.pck(0.2) > 80
    assert local.train(copy, TrainSettings(schedule=0.005)).parent == card.id


def test_a_keypoint_added_after_training_is_learnt_by_retraining(copy):
    parent = copy.current_model()
    copy.set_skeleton(add_keypoint(copy.skeleton(), "Tail"))
    child = local.train(copy, TrainSettings(schedule=0.005))
    _, (new, old) = local.evaluate(copy)
    assert (child.parent, len(child.keypoints), old.model) == (parent.id, 18, parent)
    assert new.errors.pck(0.2) > 80
