"""Fetching pretrained weights from Hugging Face, once. It needs no torch."""

from collections.abc import Callable
from io import StringIO
from pathlib import Path
from typing import Any

from core.errors import WeightsUnavailableError, describe

ENCODER_REPOSITORY = "facebook/dinov2-small"
PUBLISHED_FILE = "model.safetensors"


def download(repository: str, report: Callable[[str], None] | None = None) -> Path:
    """`report` is told how far it has got, in place of a bar in the terminal."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, PUBLISHED_FILE)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, PUBLISHED_FILE, tqdm_class=report and _reporting_bar(report)))
    except Exception as error:  # the client raises errors of its own and of its HTTP library
        cause = describe(error.__cause__ or error).partition("\n")[0][:300]  # it wraps what really went wrong
        raise WeightsUnavailableError(f"The pretrained weights {repository} cannot be downloaded: {cause}") from error


def _reporting_bar(report: Callable[[str], None]) -> Any:
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": False, "file": StringIO()})

        def display(self, *_: object, **__: object) -> None:
            report(f"{self.n / 1e6:.0f} of {(self.total or 0) / 1e6:.0f} MB")

    return Bar
