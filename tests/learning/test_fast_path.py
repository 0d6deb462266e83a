"""The compiled runtime and following, against torch in float32 with the locator on every frame."""

import importlib
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.learning.backends.device import Device
from core.learning.backends.torch_backend import TorchBackend
from core.learning.backends.weights import load_model
from core.learning.inference.instances import Instance
from core.learning.inference.loading import can_compile, load_openvino, load_predictor
from core.learning.inference.pipeline import detect_frames
from core.learning.inference.test_time_augmentation import consensus
from core.learning.inference.top_down import FrameResult, TopDownPredictor
from core.nets.model import Model
from core.pose.models import TrainSettings
from core.synthetic.clips import Walk
from tests.helpers import SMALL

if not can_compile(TrainSettings()):
    pytest.skip("OpenVINO is not installed", allow_module_level=True)
graphs = importlib.import_module("core.learning.backends.graph_cache")
CPU = Device("cpu", torch.float32, "")


@pytest.fixture
def model(copy):
    card = copy.current_model()
    return card, copy.models.weights(card.id), copy.media(copy.videos()[0])


def answers(predictor, media, frames=range(40)):
    with media.open() as reader:
        found = list(detect_frames(predictor, reader, media.info, frames))
    return np.array([animals[0].xy for animals in found]), found[0][0].size


def test_the_fast_path_agrees_with_the_plain_one(model):
    card, weights, media = model
    plain, size = answers(TopDownPredictor(TorchBackend(load_model(card, weights), CPU), card.framing), media)
    exact = TopDownPredictor(load_openvino(card, weights, exact=True), card.framing)
    exact.follows = False
    assert np.percentile(np.abs(answers(exact, media)[0] - plain), 95) < 0.001 * size
    fast, _ = answers(TopDownPredictor(load_openvino(card, weights), card.framing), media)
    assert np.median(np.linalg.norm(fast - plain, axis=-1)) < 0.02 * size


def test_a_models_label_offset_is_added_to_its_answers(model):
    card, weights, media = model
    plain, moved = (answers(load_predictor(replace(card, label_offset=by), weights), media) for by in ((0, 0), (1, -2)))
    assert card.label_offset == (0, 0) and np.allclose(moved[0] - plain[0], (1, -2))


def test_a_machines_first_prediction_is_the_same_as_its_later_ones(model, tmp_path, monkeypatch):
    card, weights, media = model
    monkeypatch.setattr(graphs, "user_cache_path", lambda *_: tmp_path)
    runs = []
    for _ in range(2):
        graphs._graph.cache_clear()
        runs.append(answers(load_predictor(card, weights), media)[0])
    assert list(tmp_path.rglob("*.xml")) and np.array_equal(*runs)


def test_answers_depend_neither_on_threads_nor_on_where_a_job_resumes(model):
    card, weights, media = model
    predictor = TopDownPredictor(load_openvino(card, weights), card.framing)
    predictor.threads = 3
    whole, _ = answers(predictor, media)
    predictor.threads = 1
    assert np.array_equal(answers(predictor, media, range(23, 40))[0], whole[23:])


def test_the_locator_rests_while_the_animal_is_followed_and_finds_it_after_a_cut(model, monkeypatch):
    card, weights, _ = model
    backend, located = load_openvino(card, weights), []
    run, predictor = backend.run, TopDownPredictor(backend, card.framing)
    frames = [image for image, _ in Walk(0, frames=40, size=SMALL)][8:24]
    frames[8:] = [np.roll(image[:, ::-1], 80, axis=1) for image in frames[:8]]  # about a body length away
    alone = predictor.predict_frames(frames)
    monkeypatch.setattr(backend, "run", lambda part, *given: located.append(part == "locator") or run(part, *given))
    for own, other in zip(predictor.follow(frames), alone, strict=True):
        apart = np.linalg.norm(own.animals[0].xy - other.animals[0].xy, axis=-1)
        assert np.median(apart) < 0.05 * other.animals[0].size
    assert 2 <= sum(located) <= 8


def test_a_jump_is_not_taken_for_speed(model, monkeypatch):
    card, weights, _ = model
    predictor, cropped = load_predictor(card, weights), []

    def predict_frames(frames, places=()):
        """Each frame is the x of an animal 100 long."""
        cropped.extend(place.centre[0] for found in places for place in found)
        return [
            FrameResult([], [Instance(np.array([(x - 50, 0), (x + 50, 0)]), np.ones(2), 100, 1)], None) for x in frames
        ]

    monkeypatch.setattr(predictor, "predict_frames", predict_frames)
    predictor.follows = True
    predictor.follow([0, 5, 35, 35])
    assert cropped == [0, 10, 35]


def test_the_large_backbone_compiles_to_the_same_network():
    from core.learning.backends.openvino_backend import OpenVinoBackend

    torch.manual_seed(0)
    large = Model(TrainSettings(), 2, backbone="resnet50")
    images = list(torch.randint(255, (1, 64, 64, 3), dtype=torch.uint8).numpy())
    weights = {name: value.numpy().copy() for name, value in large.state_dict().items()}
    ((*_, heat),) = OpenVinoBackend(weights, 2, "resnet50", {}, exact=True).run("pose", images, heat=True)
    assert heat == pytest.approx(TorchBackend(large, CPU).run("pose", images, heat=True)[0][-1], abs=1e-4)


@given(st.integers(0, 2**32 - 1), st.integers(1, 3))
def test_a_minority_of_looks_lowers_the_confidence_and_does_not_move_the_point(seed, strays):
    rng = np.random.default_rng(seed)
    truth = rng.uniform(0, 100, (4, 2))
    looks = truth + rng.normal(0, 0.2, (8, 4, 2))
    looks[rng.permutation(8)[:strays]] += 60
    xy, confidence = consensus(looks, np.full((8, 4), 0.9), size=100)
    assert np.abs(xy - truth).max() < 0.6 and confidence == pytest.approx(0.9 * (8 - strays) / 8, abs=0.01)
