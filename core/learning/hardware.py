"""What the machine has, as far as that can be told without loading torch."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import psutil

_NVIDIA_VENDOR, _DISPLAY_CLASS = "0x10de", "0x03"
_PCI = Path("/sys/bus/pci/devices")
_GPU_FILES = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")
"""Of NVIDIA's driver, of WSL's and of ROCm."""
_REINSTALL = "run `uv pip install --reinstall torch torchvision --torch-backend=auto` in this app's environment"
_OLDEST_CAPABILITY = 7.5
"""From 2.15 on, PyTorch has no build for older cards, such as the GTX 10 series."""
_REINSTALL_OLDER = (
    'run `uv pip install --reinstall "torch<2.15" torchvision --torch-backend=cu126` in this app\'s environment'
)


def cores() -> int:
    """The physical cores that this process may use. Slurm and Dask limit them by affinity or by OMP_NUM_THREADS."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(min(allowed, int(asked) if asked.isdecimal() else psutil.cpu_count(logical=False) or allowed), 1)


def may_have_gpu() -> bool:
    """If not, there is no need to ask torch."""
    return platform.system() == "Darwin" or has_nvidia_card() or any(Path(name).exists() for name in _GPU_FILES)


def has_nvidia_card() -> bool:
    if shutil.which("nvidia-smi"):
        return True
    cards = (path.parent for path in _PCI.glob("*/vendor") if path.read_text().strip() == _NVIDIA_VENDOR)
    return any((card / "class").read_text().startswith(_DISPLAY_CLASS) for card in cards)


def why_no_cuda(built_for: str | None, complaint: str = "") -> str:
    """The reason and the remedy. `built_for` is torch's CUDA version; `complaint`, its error on a card that it sees."""
    if not has_nvidia_card():
        return "no GPU found"
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "CUDA_VISIBLE_DEVICES hides the NVIDIA card"
    driver, capability = _nvidia("driver_version"), _nvidia("compute_cap")
    if driver is None:
        return "an NVIDIA card is present, but its driver does not answer: install it from nvidia.com and restart"
    if capability and capability.replace(".", "").isdecimal() and float(capability) < _OLDEST_CAPABILITY:
        return f"the NVIDIA card is too old for this PyTorch: {_REINSTALL_OLDER}"
    if built_for is None:
        return f"an NVIDIA card is present, but this PyTorch was built without CUDA: {_REINSTALL}"
    if complaint:
        return f"this PyTorch cannot run on the NVIDIA card ({complaint}): for another build, {_REINSTALL}"
    return f"PyTorch's CUDA {built_for} cannot use NVIDIA driver {driver}: update the driver, or {_REINSTALL}"


def _nvidia(fact: str) -> str | None:
    command = ["nvidia-smi", f"--query-gpu={fact}", "--format=csv,noheader"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return next(iter(answer.stdout.split()), None)
