"""Labels must stay on their pixels through every crop, turn and mirror."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.learning.data import batches
from core.learning.data.augment import elastic_deform
from core.learning.data.cropping import AffineCrop
from core.learning.data.label_offset import LabelOffset
from core.learning.data.loading import load_samples
from core.learning.data.orientation import heading
from core.learning.data.preprocessing import choose_preprocessing, poses_by_video
from core.media.images import probe_folder
from core.media.opening import Media
from core.nets.fast import FastNet
from core.nets.model import Model
from core.nets.recipe import RecipeInputs
from core.pose.labels import FrameLabels, Origin, State
from core.pose.models import TrainSettings
from core.pose.naming import guess_skeleton
from core.pose.presets import load_skeleton
from core.project.snapshot import Snapshot
from core.synthetic.clips import Walk
from tests.helpers import SMALL, pose

MOUSE = load_skeleton("mouse")


def spot(shape, xy, sigma):
    y, x = np.indices(shape) + 0.5
    return (255 * np.exp(-((x - xy[0]) ** 2 + (y - xy[1]) ** 2) / (2 * sigma**2))).astype(np.uint8)


def centre_of(channel):
    y, x = np.indices(channel.shape) + 0.5
    weight = np.where(channel > 128, channel - 128.0, 0)
    return np.array([(x * weight).sum(), (y * weight).sum()]) / weight.sum()


@given(st.floats(0.1, 2), st.floats(-3, 3), st.booleans(), st.floats(150, 250))
def test_a_window_moves_pixels_and_points_alike(scale, angle, mirror, x):
    point = np.array([x, 140.3])
    window = AffineCrop.around(point + 4 / scale, scale, (64, 48), angle, mirror)
    cut = window.cut(np.dstack([spot((301, 401), point, 4 / scale)] * 3))
    assert centre_of(cut[..., 0]) == pytest.approx(window.forward(point), abs=0.15)
    assert window.back(window.forward(point)) == pytest.approx(point)


def test_bending_moves_pixels_and_points_alike():
    rng, moves, misses = np.random.default_rng(0), [], []
    for point in rng.uniform(20, 76, (200, 2)):
        image, (moved, unplaced) = elastic_deform(spot((96, 96), point, 1), np.array([point, (np.nan, np.nan)]), 4, rng)
        moves.append(np.linalg.norm(moved - point))
        misses.append(np.linalg.norm(moved - centre_of(image)))
    assert np.isnan(unplaced).all() and np.median(moves) > 3 and np.percentile(misses, 98) < 0.5


def drawn_batches(folder, labelled, offset=None, count=4):
    """Crops of a mouse with a red left ear and a green right ear."""
    xy = pose().xy * 2 + 100
    image = np.dstack([spot((300, 300), xy[n], 3) for n in (0, 2, 1)])
    cv2.imwrite(str(folder / "a.png"), image)
    train = {"a": {0: FrameLabels((labelled(pose(xy)),))}}
    snapshot = Snapshot(MOUSE, {"a": Media(folder, probe_folder(folder, ["a.png"]))}, train, {})
    framing, rng = choose_preprocessing(MOUSE, poses_by_video(train), {"a": (300, 240)}, 20), np.random.default_rng(0)
    samples = load_samples(snapshot, framing, Model(TrainSettings(), 4), set(), rng, lambda *_: True)
    samples.backgrounds.clear()
    source = batches.Batches(samples, framing, offset or LabelOffset(), set(), rng)
    recipe = FastNet.recipe(RecipeInputs(TrainSettings(), framing))
    return (source.crops(recipe.batch, replace(recipe.augmentation, elastic=0, intensity="none")) for _ in range(count))


def test_a_mirrored_sample_exchanges_left_and_right(tmp_path):
    mirrored = []
    for images, targets, _ in drawn_batches(tmp_path, lambda whole: whole):
        for image, (nose, left, right, _) in zip(images, targets.xy, strict=True):
            red, green = centre_of(image[..., 0]), centre_of(image[..., 1])
            mirrored.append(np.allclose(left, green, atol=0.6))
            assert np.allclose([left, right], [green, red] if mirrored[-1] else [red, green], atol=0.6)
            (ax, ay), (bx, by) = left - nose, right - nose
            assert ax * by - ay * bx < 0  # the left ear stays on the animal's left
    assert 0 < sum(mirrored) < len(mirrored)


def test_labels_that_all_lie_to_one_side_are_moved_onto_what_is_seen(tmp_path):
    offset = LabelOffset()
    drawn = drawn_batches(tmp_path, lambda whole: pose(whole.xy + (1.5, -2)), offset, count=40)
    for images, targets, to_frame in drawn:
        seen = np.array([[centre_of(image[..., n]) for n in (0, 1)] for image in images])
        misses = (targets.xy[:, 1:3] - seen).mean(axis=1, keepdims=True)  # between the ears
        offset.note(misses, targets.present[:, 1:3].all(1, keepdims=True), to_frame)
    assert offset.xy == pytest.approx((1.5, -2), abs=0.15) and np.median(np.abs(misses)) < 0.2


def test_unlabelled_and_imported_absent_points_teach_nothing(tmp_path):
    def partly(whole):
        whole = whole.changed(np.array([1, 2]), state=np.array([State.UNLABELLED, State.ABSENT]))
        return whole.changed(3, state=State.ABSENT, origin=Origin.PLACED)

    for _, targets, _ in drawn_batches(tmp_path, partly):
        assert not targets.present[:, 1:].any() and not targets.absent[:, 1:3].any()
        assert targets.absent[:, 3].all() and targets.present[:, 0].any()


def test_the_view_and_the_way_an_animal_faces_follow_from_the_labels():
    cow = load_skeleton("cow")
    unknown = guess_skeleton("cow", cow.names)
    rightwards, leftwards = ([poses[0].xy for _, poses in Walk(seed, 20, SMALL)] for seed in (0, 1))
    framing = choose_preprocessing(unknown, {"a": rightwards}, {"a": SMALL}, 30)
    assert framing.view == "side" and framing.crop[0] > framing.crop[1]
    assert {heading(xy, framing) for xy in rightwards} == {-heading(xy, framing) for xy in leftwards} != {0}
    turned = [AffineCrop.around(np.zeros(2), 1, (1, 1), angle).forward(xy) for angle, xy in enumerate(rightwards)]
    assert choose_preprocessing(unknown, {"a": turned}, {"a": SMALL}, 30).view == "top"
