"""Models that earlier versions stored. The card and the expected answers were written down from those versions."""

import zlib

import numpy as np
import pytest
import torch

from core.jobs import local
from core.learning.backends.device import Device
from core.learning.backends.torch_backend import TorchBackend
from core.learning.backends.weights import load_model, save_model
from core.learning.inference.centroids import ALONE, find_centroids
from core.learning.inference.loading import can_compile, load_openvino
from core.nets.model import Model
from core.pose.models import TrainSettings
from tests.helpers import imported

CARD = """{"id":"old","created":"2027-01-01T00:00:00Z","settings":{"model":"fast","minutes":5.0,"seed":0,"weights":null,
"pretrained":true,"context":true,"occluders":true,"depth":4,"frames":2,"aspp_block":2,"aspp_rates":[1,2,4],"skips":true,
"width":1.0,"schedule":null,"as_published":false},"framing":{"locator_side":192,"crop":[96,64],"animal_pixels":64,
"view":"side","mirror_order":null,"body_axis":null,"cut":"animal"},"presence":0.4,"keypoints":IDS,"parent":null,
"device":"CPU","seconds":1,"steps":1,"trained_on":{},"new_frames":0,"validation_pck":null,"earlier_steps":0,
"offsets":[-4,-3,-2,-1,0,1,2,3,4],"version":2}"""
ANSWERS = {
    "pose": ([[56.443, 30.252], [27.504, 55.613], [6.218, 34.966]], [0.08253, 0.07142, 0.06987]),
    "locator": ([[49.672, 61.572], [40.96, 53.603], [38.003, 57.917]], [0.57270, 0.56062, 0.54912]),
}
PAPER_ANSWERS = {
    "leap": ([[95.5, 26.5], [22.5, 1.5]], [0.06293, 0.06106]),
    "t-leap": ([[93.5, 20.5], [88.5, 1.5]], [0.06485, 0.06008]),
    "aspp-unet": ([[41.221, 48.91], [75.475, 59.54]], [0.61383, 0.89637]),
}
CPU = Device("cpu", torch.float32, "")
SHIFTS = [[0.010078, 0.005368], [0.006898, -0.015621]]


def noise(name, shape):
    """NumPy promises never to change this generator."""
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, tuple(shape))


def stored(project, cows, model, card):
    """Its weights follow from their names and shapes, so a change in either changes the answers."""
    imported(project, cows / "cow1.xml")
    weights = model.state_dict()
    for name, value in weights.items():
        own = noise(name, value.shape)
        flat = 1 + own / 2 if name.endswith(("weight", "var")) else own / 10
        value.copy_(torch.tensor(own * (2 / value[0].numel()) ** 0.5 if value.ndim > 1 else flat))
    path = project.models.weights("old")
    path.parent.mkdir(parents=True)
    save_model(model, path)
    path.with_name("model.json").write_text(card.replace("IDS", str(list(project.skeleton().ids))))
    return project.require_model()


def picture(frames=1):
    return np.round(noise("picture", (3 * frames, 64, 96)) * 127 + 128).astype(np.uint8).transpose(1, 2, 0)


@pytest.fixture
def old(project, cows):
    return stored(project, cows, Model(TrainSettings(), 17, fuses=True), CARD)


@pytest.mark.parametrize("name", PAPER_ANSWERS)
def test_a_papers_network_keeps_the_papers_decoder(project, cows, name):
    text = CARD.replace('"fast"', f'"{name}"').replace('"width":1.0', '"width":0.125')
    card = stored(project, cows, Model(TrainSettings(name, width=0.125, as_published=True), 17), text)
    assert (card.settings.as_published, card.settings.held_rate) == (True, name != "aspp-unet")
    backend = TorchBackend(load_model(card, project.models.weights(card.id)), CPU)
    (xy, confidence, _), wanted = backend.run("pose", [picture(len(backend.offsets))])[0], PAPER_ANSWERS[name]
    assert xy[:2] == pytest.approx(np.array(wanted[0]), abs=0.01)
    assert confidence[:2] == pytest.approx(wanted[1], abs=1e-4)


@pytest.mark.parametrize("compiled", [False, True])
def test_it_gives_the_answers_that_it_gave(project, old, compiled):
    path = project.models.weights(old.id)
    if compiled and not can_compile(old.settings):
        pytest.skip("OpenVINO is not installed")
    backend = load_openvino(old, path, exact=True) if compiled else TorchBackend(load_model(old, path), CPU)
    centres, _, scores, *_ = zip(*find_centroids(*backend.run("locator", [picture()])[0], ALONE), strict=True)
    answers = {"pose": backend.run("pose", [picture()])[0], "locator": (np.array(centres), np.array(scores))}
    for part, (xy, confidence) in ANSWERS.items():
        assert answers[part][0][:3] == pytest.approx(np.array(xy), abs=0.01)
        assert answers[part][1][:3] == pytest.approx(confidence, abs=1e-4)
    tracks = (np.abs(noise("tracks", (1, 9, 17, 4))) / 10).astype(np.float32)
    assert backend.fuse(tracks)[0, :2] == pytest.approx(np.array(SHIFTS), abs=1e-5)


def test_it_predicts_a_video(project, old):
    assert (old.title, local.predict(project)) == ("fast", [])
    assert project.predictions.frames_done(old.id, project.videos()[0]) == 40
