"""The published T-LEAP network, against the same weights in plain 3D convolutions."""

import time
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.common import Run, benchmark
from core.learning.backends.device import choose_device
from core.nets.as_published import PublishedLeapNet
from core.nets.leap import LeapNet


def plain_t_leap(network: LeapNet) -> Callable[[Tensor], Tensor]:
    """As its authors describe it, for clips of (batch, 3, time, height, width)."""
    layers: list[nn.Module] = list(network.layers)
    kernels = {layer: torch.stack([*layer.kernel], dim=2).contiguous() for layer in layers if hasattr(layer, "kernel")}  # type: ignore[misc]

    def up(layer: nn.ConvTranspose2d, x: Tensor) -> Tensor:
        return functional.conv_transpose3d(
            x, layer.weight[:, :, None].contiguous(), layer.bias, (1, 2, 2), (0, 1, 1), (0, 1, 1)
        )

    def forward(clip: Tensor) -> Tensor:
        pools, x = iter([max(clip.shape[2] // 2, 1), min(clip.shape[2], 2), 1]), clip / 255
        for layer in layers:
            if layer in kernels:
                x = functional.conv3d(x, kernels[layer], layer.get_parameter("bias"), padding=1).relu_()
                scale, shift = layer.get_parameter("norm.weight"), layer.get_parameter("norm.bias")
                mean, variance = layer.get_buffer("norm.running_mean"), layer.get_buffer("norm.running_var")
                x = functional.batch_norm(x, mean, variance, scale, shift, training=network.training)
            elif isinstance(layer, nn.ConvTranspose2d):
                x = up(layer, x)
            else:
                x = x.relu() if isinstance(layer, nn.ReLU) else functional.max_pool3d(x, (next(pools), 2, 2))
        return network.head(up(network.up, x).squeeze(2))

    return forward


def best_seconds(forward: Callable[[Tensor], object], clip: Tensor) -> float:
    times = []
    for _ in range(4):
        began = time.perf_counter()
        forward(clip)
        times.append(time.perf_counter() - began)
    return min(times)


@torch.inference_mode()
def report_prediction(run: Run, network: LeapNet, stacked: Tensor, clip: Tensor) -> None:
    plain, own = plain_t_leap(network), best_seconds(network, stacked)
    tuned = best_seconds(plain, clip.contiguous(memory_format=torch.channels_last_3d))
    run.report("  Milliseconds a sample", 1000 * own / len(clip))
    run.report("  Times as fast", best_seconds(plain, clip) / own, least=2)
    run.report("  Times as fast as Conv3d in channels-last memory", tuned / own)
    run.report("  Largest difference in the output", float((network(stacked) - plain(clip)).abs().max()), most=1e-4)


def report_training(run: Run, network: LeapNet, stacked: Tensor, clip: Tensor) -> None:
    own = best_seconds(lambda x: network(x).mean().backward(), stacked)
    other = best_seconds(lambda x: plain_t_leap(network)(x).mean().backward(), clip)
    run.report("  Times as fast in training, forwards and backwards", other / own, least=2)


def main() -> None:
    choose_device()  # for its memory settings
    with benchmark(__doc__, minutes=0) as run:
        for frames in (2, 4):
            network = PublishedLeapNet(17, frames=frames).to(memory_format=torch.channels_last)
            clip = torch.rand(2, 3, frames, 200, 200) * 255
            stacked = clip.transpose(1, 2).flatten(1, 2).contiguous(memory_format=torch.channels_last)
            print(f"{frames} frames, float32")
            report_prediction(run, network.eval(), stacked, clip)
            report_training(run, network.train(), stacked, clip)


if __name__ == "__main__":
    main()
