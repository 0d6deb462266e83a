"""The choice of device and precision, against stand-ins for hardware that the tests may not have."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from core.learning import hardware
from core.learning.backends import device
from core.learning.backends.torch_backend import TorchBackend
from core.nets.model import Model
from core.pose.models import TrainSettings


@pytest.fixture
def choose(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    return device.choose_device.__wrapped__


@pytest.mark.parametrize(
    ("flag", "slowness", "precision"),
    [(False, 0.5, torch.float32), (True, 30, torch.float32), (True, 0.5, torch.bfloat16)],
)
def test_a_cpu_uses_bfloat16_only_if_it_has_it_and_is_quick_at_it(choose, monkeypatch, flag, slowness, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": flag})
    monkeypatch.setattr(device, "_seconds", {torch.bfloat16: slowness, torch.float32: 1}.get)
    assert choose().precision == precision


@pytest.mark.parametrize(
    ("name", "capability", "precision"),
    [
        ("NVIDIA GeForce RTX 3060", (8, 6), torch.bfloat16),
        ("Tesla T4", (7, 5), torch.float16),
        ("NVIDIA GeForce GTX 1660 Ti", (7, 5), torch.float32),
        ("Quadro T1000", (7, 5), torch.float32),
        ("NVIDIA GeForce GTX 1080", (6, 1), torch.float32),
    ],
)
def test_a_gpu_gets_the_precision_of_its_generation(choose, monkeypatch, name, capability, precision):
    ones = torch.ones
    monkeypatch.setattr(torch, "ones", lambda size, device: ones(size))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: name)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: capability >= (8, 0))
    chosen = choose()
    assert (chosen.kind, chosen.precision, chosen.large_batches) == ("cuda", precision, True) and chosen.loaders > 0


@pytest.mark.parametrize(
    ("driver", "built_for", "complaint", "advice"),
    [
        (None, "13.0", "", "driver does not answer: install it"),
        ("580.1", None, "", "built without CUDA: run `uv pip install"),
        ("470.2", "13.0", "", "CUDA 13.0 cannot use NVIDIA driver 470.2: update the driver"),
        ("580.1", "13.0", "no kernel image", "(no kernel image): for another build"),
        ("580.1", "13.0", "no kernel image", '"torch<2.15" torchvision --torch-backend=cu126'),
    ],
)
def test_a_card_that_torch_cannot_use_is_explained(choose, monkeypatch, tmp_path, driver, built_for, complaint, advice):
    def refuse(*_, **__):
        raise RuntimeError(f"{complaint}\nand more")

    (tmp_path / "slot").mkdir()
    (tmp_path / "slot" / "vendor").write_text("0x10de\n")
    (tmp_path / "slot" / "class").write_text("0x030200\n")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "_PCI", tmp_path)
    monkeypatch.setattr(
        hardware, "_nvidia", {"driver_version": driver, "compute_cap": "6.1" if "2.15" in advice else "8.6"}.get
    )
    monkeypatch.setattr(device, "_cpu_precision", lambda: torch.float32)
    monkeypatch.setattr(torch.version, "cuda", built_for)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(complaint))
    monkeypatch.setattr(torch, "ones", refuse)
    chosen = choose()
    assert chosen.kind == "cpu" and advice in chosen.description


def test_threads_never_use_a_device_at_once():
    """Apple's MPS crashes if they do."""
    model, inside, most = Model(TrainSettings(), 2), [], []

    def enter(*_):
        inside.append(None)
        time.sleep(0.01)
        most.append(len(inside))

    model.pose.register_forward_pre_hook(enter)
    model.pose.register_forward_hook(lambda *_: inside.clear())
    backend = TorchBackend(model, device.Device("cpu", torch.float32, ""))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(backend.run, ["pose"] * 4, [[np.zeros((32, 32, 3), np.uint8)]] * 4))
    assert most == [1] * 4
