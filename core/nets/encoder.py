"""A large pretrained encoder, DINOv2, that is never trained here."""

from collections.abc import Mapping

import timm
import torch
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from core.nets.interface import Network
from core.pose.networks import PATCH

LAYERS = (4, 8, 12)
"""Early layers know where an edge is, and late ones what it belongs to."""
WIDTH = 384

_PUBLISHED_NAMES = {
    "blocks.": "encoder.layer.",
    "attn.proj": "attention.output.dense",
    "ls1.gamma": "layer_scale1.lambda1",
    "ls2.gamma": "layer_scale2.lambda1",
    "patch_embed.proj": "embeddings.patch_embeddings.projection",
    "pos_embed": "embeddings.position_embeddings",
    "cls_token": "embeddings.cls_token",
}
"""From timm's names of the weights to those in the published file."""


class Encoder(nn.Module):
    """Its weights are unstored buffers, so optimisers and model files pass them by. Call `load` before using it."""

    def __init__(self) -> None:
        super().__init__()
        with torch.device("meta"):
            self.vit = timm.create_model(
                "vit_small_patch14_dinov2",
                depth=LAYERS[-1],
                dynamic_img_size=True,
                final_norm=False,
                weight_init="skip",
            )
        self._names = [name for name, _ in self.vit.named_parameters()]
        for name in self._names:
            self._set(name, None)
        mean, spread = 255 * torch.tensor([IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD])[..., None, None]
        self.mean, self.spread = nn.Buffer(mean, persistent=False), nn.Buffer(spread, persistent=False)

    def load(self, published: Mapping[str, Tensor]) -> None:
        for name in self._names:
            theirs = name
            for ours, replacement in _PUBLISHED_NAMES.items():
                theirs = theirs.replace(ours, replacement)
            parts = ("query", "key", "value") if "attn.qkv" in name else ("",)
            weights = [published[theirs.replace("attn.qkv", f"attention.attention.{part}")] for part in parts]
            self._set(name, torch.cat(weights).float())

    @torch.no_grad()
    def forward(self, images: Tensor) -> Tensor:
        """(batch, height, width, channels): the chosen layers side by side, each normalised."""
        layers = self.vit.forward_intermediates(  # type: ignore[operator]
            (images - self.mean) / self.spread, [n - 1 for n in LAYERS], output_fmt="NLC", intermediates_only=True
        )
        features = torch.cat([nn.functional.layer_norm(layer, [WIDTH]) for layer in layers], dim=-1)
        return features.unflatten(1, (images.shape[2] // PATCH, images.shape[3] // PATCH))

    def _set(self, name: str, value: Tensor | None) -> None:
        path, _, leaf = name.rpartition(".")
        delattr(module := self.vit.get_submodule(path), leaf)
        module.register_buffer(leaf, value, persistent=False)


class EncoderNetwork(Network):
    """A small head on the encoder."""

    encoder: Encoder
    head: nn.Module

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.encoder(images))
