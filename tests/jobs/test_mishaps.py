"""A lack of memory, a loss that is no number, and model files that are not what they claim."""

import errno
import os
import pickle

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from core.errors import TleapError, WeightsUnavailableError
from core.jobs import local, messages
from core.learning.backends.device import Device
from core.learning.backends.memory import is_out_of_memory
from core.learning.backends.torch_backend import TorchBackend
from core.learning.backends.weights import load_pretrained
from core.learning.training import trainer
from core.learning.training.plan import TrainingPlan
from core.nets.fast import FastNet
from core.nets.model import Model
from core.pose.models import TrainSettings

FEW_STEPS = TrainSettings(schedule=0.004)


def warnings_in(events):
    return [event.message for event in events if isinstance(event, messages.Warned)]


def holds_at_most(monkeypatch, samples):
    """Returns the sizes of the batches that got through."""
    run, sizes = Device.run, []

    def cramped(device, network, images):
        if len(images) > samples:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        sizes.append(len(images))
        return run(device, network, images)

    monkeypatch.setattr(Device, "run", cramped)
    return sizes


def test_a_gpus_way_of_training_works_and_its_batch_shrinks_until_it_fits(copy, monkeypatch):
    """On the CPU: loaders, the large batch, and float16 with its scaled gradients."""
    monkeypatch.setattr(
        trainer, "choose_device", lambda: Device("cpu", torch.float16, "a stand-in", 2, large_batches=True)
    )
    run = Device.run  # float16 convolutions would crawl
    monkeypatch.setattr(Device, "run", lambda _, *given: run(Device("cpu", torch.float32, ""), *given))
    sizes, events = holds_at_most(monkeypatch, 10), []
    card = local.train(copy, FEW_STEPS, listen=events.append)
    assert sizes[0] == 8 and card.steps > 0 and card.device == "a stand-in"
    assert any("batches of 8" in text for text in warnings_in(events))
    assert local.evaluate(copy, [card])[1][0].errors.pck(0.2) > 70


def test_a_card_that_gives_no_numbers_in_float16_trains_and_predicts_in_float32(copy, monkeypatch):
    half, run, events = Device("cpu", torch.float16, "a stand-in"), Device.run, []

    def faulty(device, *given):
        return run(Device("cpu", torch.float32, ""), *given) * (torch.nan if device.precision == torch.float16 else 1)

    monkeypatch.setattr(trainer, "choose_device", lambda: half)
    monkeypatch.setattr(Device, "run", faulty)
    card = local.train(copy, FEW_STEPS, listen=events.append)
    assert any("half precision" in text for text in warnings_in(events)) and card.validation_pck > 50
    ((xy, *_),) = TorchBackend(Model(TrainSettings(), 2), half).run("pose", [np.zeros((32, 32, 3), np.uint8)])
    assert np.isfinite(xy).all()


def test_a_failure_in_openvino_does_not_cost_the_model(copy, monkeypatch):
    def fail(*_):
        stored.extend(copy.model_cards())
        raise RuntimeError("no such instruction")

    stored, events = [], []
    monkeypatch.setattr("core.learning.backends.quantization.calibrate_int8", fail)
    card = local.train(copy, FEW_STEPS, listen=events.append)
    assert card == copy.current_model() == stored[-1] and "no such instruction" in warnings_in(events)[-1]


def test_a_folder_that_cannot_take_a_model_is_named_before_training(copy, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    events = []
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(TleapError, match=r"models: a model cannot be saved here: No space"):
        local.train(copy, listen=events.append)
    assert not any(isinstance(event, messages.TrainProgress) for event in events)


def test_a_failed_download_names_its_cause(monkeypatch):
    def offline(*_, **__):
        raise FileNotFoundError("not in the cache") from ConnectionError("certificate has expired")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(WeightsUnavailableError, match="certificate has expired"):
        load_pretrained(Model(TrainSettings(), 2), None, print)


def test_a_folder_of_resnet50_weights_is_enough_for_that_backbone(tmp_path):
    weights, warnings = Model(TrainSettings(), 2, backbone="resnet50").pose.pyramid.backbone.state_dict(), []
    save_file(weights, tmp_path / "model.safetensors")
    model = Model(TrainSettings(), 2, backbone="resnet50")
    load_pretrained(model, str(tmp_path), warnings.append)
    assert torch.equal(
        model.pose.pyramid.backbone.state_dict()["layer3.5.conv3.weight"], weights["layer3.5.conv3.weight"]
    )
    assert torch.equal(model.locator.pyramid.backbone.conv1.weight, weights["conv1.weight"]) and len(warnings) == 1


def test_no_memory_at_all_is_said_plainly_and_changes_nothing(copy, monkeypatch):
    before = copy.model_cards()
    holds_at_most(monkeypatch, 0)
    with pytest.raises(TleapError, match=r"Memory ran out.*try again"):
        local.train(copy, FEW_STEPS)
    assert copy.model_cards() == before


def test_a_batch_of_predictions_shrinks_too(monkeypatch):
    backend = TorchBackend(Model(TrainSettings(), 2), Device("cpu", torch.float32, ""))
    images = list(torch.randint(255, (9, 32, 32, 3), dtype=torch.uint8).numpy())
    whole, sizes = backend.run("pose", images), holds_at_most(monkeypatch, 3)
    for (_, own, _), (_, other, _) in zip(backend.run("pose", images), whole, strict=True):
        assert own == pytest.approx(other, abs=1e-4)
    assert sizes == [2, 2, 2, 2, 1]


def test_torchs_own_complaint_about_memory_is_recognised():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(1 << 60, dtype=torch.uint8)
    assert is_out_of_memory(caught.value) and not is_out_of_memory(RuntimeError("sizes differ"))


@pytest.mark.parametrize("validated", [False, True])
def test_a_loss_that_is_no_number_keeps_the_best_model_or_says_what_to_do(copy, monkeypatch, validated):
    loss, events, before = FastNet.loss, [], copy.current_model()

    def spoilt(*given):
        scored = any(isinstance(event, messages.TrainProgress) and event.validation_pck is not None for event in events)
        return loss(*given) * (torch.nan if scored or not validated else 1)

    monkeypatch.setattr(FastNet, "loss", spoilt)
    monkeypatch.setattr(TrainingPlan, "validations", 1000)
    if validated:
        card = local.train(copy, TrainSettings(schedule=0.05), listen=events.append)
        assert any("ended early" in text for text in warnings_in(events))
        assert local.evaluate(copy, [card])[1][0].errors.pck(0.2) > 70
    else:
        with pytest.raises(TleapError, match=r"stopped being a number.*new model"):
            local.train(copy, FEW_STEPS)
        assert copy.current_model() == before


@pytest.mark.skipif(os.name != "posix", reason="an open project cannot be renamed")
@pytest.mark.parametrize("trains", [False, True])
def test_a_project_folder_that_vanishes_is_not_made_again(copy, tmp_path, trains):
    def unplug(event):
        if isinstance(event, messages.TrainProgress | messages.PredictProgress) and copy.folder.exists():
            copy.folder.rename(tmp_path / "away")

    if trains:
        with pytest.raises(TleapError, match="has gone"):
            local.train(copy, FEW_STEPS, listen=unplug)
    else:
        assert "has gone" in local.predict(copy, copy.videos()[:1], listen=unplug)[0]
    assert not copy.folder.exists()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("save", [torch.save, lambda trap, path: path.write_bytes(pickle.dumps(trap))])
def test_a_pickle_in_place_of_weights_is_refused_unopened(copy, tmp_path, save):
    save(Trap(tmp_path / "ran"), copy.models.weights(copy.current_model().id))
    save(Trap(tmp_path / "ran"), tmp_path / "model.safetensors")
    for attempt in (
        lambda: local.predict(copy),
        lambda: local.train(copy, FEW_STEPS),
        lambda: local.train(copy, TrainSettings(weights=str(tmp_path)), fresh=True),
    ):
        with pytest.raises(TleapError, match="safetensors"):
            attempt()
    assert not (tmp_path / "ran").exists()
