"""Where torch runs the networks, and at what precision."""

import ctypes
import platform
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from core.errors import counted
from core.learning.hardware import cores, why_no_cuda

_TENSOR_CORES = (7, 0)
"""The CUDA capability from which float16 is faster than float32."""
_NO_TENSOR_CORES = re.compile(r"GTX 16|\bMX ?[45]50|\bT\d{3,4}\b")
"""Cards of that capability without tensor cores. In float16 they are no faster, and cuDNN can give NaN."""
_MOST_LOADERS = 12
_GPU_SYNC_INTERVAL = 16


@dataclass(frozen=True)
class Device:
    kind: str
    precision: torch.dtype
    """Of convolutions. Weights, losses and coordinates are always float32."""
    description: str
    """The device and the reason for it, for the user."""
    loaders: int = 0
    """Processes or threads that draw batches while the device works. With none, the training thread draws them."""
    large_batches: bool = False
    """Large batches and backbones pay here."""
    sync_interval: int = 1
    """Training reads values back from it once in so many steps."""

    def run(self, network: Callable[[Tensor], Tensor], images: Tensor) -> Tensor:
        """A network's output for bytes of (batch, height, width, channels), which is channels-last memory."""
        with self.autocast():
            return network(images.permute(0, 3, 1, 2).float())

    def autocast(self) -> AbstractContextManager[object]:
        if self.precision == torch.float32:
            return nullcontext()
        return torch.autocast(self.kind, self.precision, cache_enabled=False)  # a CUDA graph cannot use the cache


@cache
def choose_device() -> Device:
    """CUDA, else Apple's MPS, else the CPU."""
    loaders, complaint = min(max(cores() - 2, 2), _MOST_LOADERS), ""
    if torch.cuda.is_available():
        try:
            torch.ones(1, device="cuda").add(1).item()  # a build may see a card for which it has no kernels
        except RuntimeError as error:
            complaint = str(error).partition("\n")[0]
        else:
            return Device(
                "cuda",
                _cuda_precision(),
                f"GPU ({torch.cuda.get_device_name()}, CUDA)",
                loaders,
                True,
                _GPU_SYNC_INTERVAL,
            )
    if torch.backends.mps.is_available():
        return Device("mps", torch.float32, "GPU (Apple MPS)", loaders)
    _keep_freed_memory()
    reason = why_no_cuda(torch.version.cuda, complaint)
    return Device("cpu", _cpu_precision(), f"CPU ({counted(torch.get_num_threads(), 'thread')}; {reason})")


def _cuda_precision() -> torch.dtype:
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    recent = torch.cuda.get_device_capability() >= _TENSOR_CORES
    return torch.float16 if recent and not _NO_TENSOR_CORES.search(torch.cuda.get_device_name()) else torch.float32


def _cpu_precision() -> torch.dtype:
    """Emulated bfloat16 is many times slower than float32, and a CPU's flags do not prove that torch uses them."""
    capabilities = torch.cpu.get_capabilities()
    native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native and _seconds(torch.bfloat16) < 2 * _seconds(torch.float32) else torch.float32


def _seconds(precision: torch.dtype) -> float:
    """The least time of a convolution. On one thread, it is hardly disturbed by other programs."""
    images, kernel = (torch.ones(n, 64, side, side, dtype=precision) for n, side in ((8, 32), (64, 3)))
    images, threads, times = images.contiguous(memory_format=torch.channels_last), torch.get_num_threads(), []
    torch.set_num_threads(1)
    for _ in range(4):
        began = time.perf_counter()
        functional.conv2d(images, kernel)
        times.append(time.perf_counter() - began)
    torch.set_num_threads(threads)
    return min(times)


def _keep_freed_memory() -> None:
    """glibc gives each large tensor back to the system, and faulting it in again costs a sixth of a step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # the names of mallopt(3)'s parameters
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 1 << 29)
        libc.mallopt(mmap_max, 0)
