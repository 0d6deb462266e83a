"""A lack of memory, a loss that is no number, and model files that are not what they claim."""

import os
import pickle

import pytest
import torch

from core.errors import TleapError
from core.jobs import local, messages
from core.learning.backends.device import Device
from core.learning.backends.memory import is_out_of_memory
from core.learning.backends.torch_backend import TorchBackend
from core.learning.training import trainer
from core.nets.heatmap import HeatmapNet
from core.nets.model import Model
from core.pose.models import TrainSettings

QUICK = TrainSettings(minutes=0.04)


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
    """On the CPU: loader threads, the large batch, and float16 with its scaled gradients."""
    monkeypatch.setattr(
        trainer, "choose_device", lambda: Device("cpu", torch.float16, "a stand-in", 2, large_batches=True)
    )
    run = Device.run  # float16 convolutions would crawl
    monkeypatch.setattr(Device, "run", lambda _, *given: run(Device("cpu", torch.float32, ""), *given))
    sizes, events = holds_at_most(monkeypatch, 10), []
    card = local.train(copy, QUICK, listen=events.append)
    assert sizes[0] == 8 and card.steps > 0 and card.device == "a stand-in"
    assert any("batches of 8" in text for text in warnings_in(events))
    assert local.evaluate(copy, [card])[1][0].errors.pck(1) > 50


def test_no_memory_at_all_is_said_plainly_and_changes_nothing(copy, monkeypatch):
    before = copy.model_cards()
    holds_at_most(monkeypatch, 0)
    with pytest.raises(TleapError, match=r"Memory ran out.*try again"):
        local.train(copy, QUICK)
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
    loss, events, before = HeatmapNet.loss, [], copy.current_model()

    def spoilt(*given):
        scored = any(isinstance(event, messages.TrainProgress) and event.validation_pck is not None for event in events)
        return loss(*given) * (torch.nan if scored or not validated else 1)

    monkeypatch.setattr(HeatmapNet, "loss", spoilt)
    monkeypatch.setattr(trainer, "_VALIDATIONS", (100, 100))
    if validated:
        card = local.train(copy, TrainSettings(minutes=1.5), listen=events.append)
        assert any("ended early" in text for text in warnings_in(events))
        assert local.evaluate(copy, [card])[1][0].errors.pck(1) > 50
    else:
        with pytest.raises(TleapError, match=r"stopped being a number.*new model"):
            local.train(copy, QUICK)
        assert copy.current_model() == before


@pytest.mark.skipif(os.name != "posix", reason="an open project cannot be renamed")
@pytest.mark.parametrize("trains", [False, True])
def test_a_project_folder_that_vanishes_is_not_made_again(copy, tmp_path, trains):
    def unplug(event):
        if isinstance(event, messages.TrainProgress | messages.PredictProgress) and copy.folder.exists():
            copy.folder.rename(tmp_path / "away")

    if trains:
        with pytest.raises(TleapError, match="has gone"):
            local.train(copy, QUICK, listen=unplug)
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
        lambda: local.train(copy, QUICK),
        lambda: local.train(copy, TrainSettings(weights=str(tmp_path)), fresh=True),
    ):
        with pytest.raises(TleapError, match="safetensors"):
            attempt()
    assert not (tmp_path / "ran").exists()
