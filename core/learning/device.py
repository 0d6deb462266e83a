"""Where the networks run, and at what precision."""

import ctypes
import platform
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from core.nets.interface import Network
from core.pose.arrays import Image


@dataclass(frozen=True)
class Device:
    kind: str
    bfloat16: bool
    description: str
    """The device and the reason for it, for the user."""

    def run(self, network: Network, images: Sequence[Image]) -> Tensor:
        """A network's output for pictures of one size."""
        batch = torch.from_numpy(np.stack(images)).to(self.kind).permute(0, 3, 1, 2).float()
        with torch.autocast(self.kind, torch.bfloat16, enabled=self.bfloat16):
            return network(batch)


@cache
def choose_device() -> Device:
    """CUDA, else Apple's MPS, else the CPU. Emulated bfloat16 is many times slower than float32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return Device("cuda", native, f"GPU ({torch.cuda.get_device_name()}, CUDA)")
    if torch.backends.mps.is_available():
        return Device("mps", False, "GPU (Apple MPS)")
    _keep_freed_memory()
    capabilities = torch.cpu.get_capabilities()
    native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    if not shutil.which("nvidia-smi"):
        reason = "no GPU found"
    elif torch.version.cuda is None:
        reason = "this PyTorch was built without CUDA"
    else:
        reason = "PyTorch cannot use the NVIDIA driver"
    return Device("cpu", native, f"CPU ({torch.get_num_threads()} threads; {reason})")


def _keep_freed_memory() -> None:
    """glibc gives each large tensor back to the system, and faulting it in again costs a sixth of a step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # the names of mallopt(3)'s parameters
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 1 << 29)
        libc.mallopt(mmap_max, 0)
