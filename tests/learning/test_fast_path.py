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
from core.learning.inference.loading import can_compile, load_openvino, load_predictor
from core.learning.inference.pipeline import detect_frames
from core.learning.inference.test_time_augmentation import consensus
from core.learning.inference.top_down import TopDownPredictor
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
    graphs._graph.cache_clear()
    first = answers(load_predictor(card, weights), media)[0]
    graphs._graph.cache_clear()
    damaged, *_ = sorted((tmp_path / "compiled").iterdir(), key=lambda path: -path.stat().st_size)
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[: len(whole) // 2] + bytes(1000) + whole[len(whole) // 2 + 1000 :])
    assert list(tmp_path.rglob("*.xml")) and np.array_equal(first, answers(load_predictor(card, weights), media)[0])
    assert bytes(1000) != damaged.read_bytes()[len(whole) // 2 :][:1000]


def test_other_weights_are_never_answered_from_the_cache(model, tmp_path, monkeypatch):
    from core.learning.backends import compiled_cache
    from core.learning.backends.openvino_backend import OpenVinoBackend

    card, path, _ = model
    monkeypatch.setattr(compiled_cache, "cache_folder", lambda _: tmp_path / "compiled")
    monkeypatch.setattr(compiled_cache, "_KEPT_FILES", 2)
    weights = {name: value.numpy() for name, value in load_model(card, path).state_dict().items()}
    image = np.zeros((*card.framing.crop[::-1], 3), np.uint8)
    bias, found = "pose.pyramid.head.bias", []
    for changed in (weights, weights | {bias: weights[bias] + 1}):
        found += OpenVinoBackend(changed, card.output_count, card.backbone, {}).run("pose", [image])
    assert np.allclose(found[1][0] - found[0][0], 4, atol=0.5)  # each offset is one cell longer
    assert len(list((tmp_path / "compiled").iterdir())) == 2


def test_answers_depend_neither_on_threads_nor_on_where_a_job_resumes(model):
    card, weights, media = model
    predictor = TopDownPredictor(load_openvino(card, weights), card.framing)
    predictor.threads = 3
    whole, _ = answers(predictor, media)
    predictor.threads = 1
    assert np.array_equal(answers(predictor, media, range(23, 40))[0], whole[23:])
    assert np.array_equal(answers(predictor, media, range(5, 21))[0], whole[5:21])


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
