"""Fetching pretrained weights from Hugging Face, once. It needs no torch."""

from pathlib import Path

from core.errors import WeightsUnavailableError, describe

ENCODER_REPOSITORY = "facebook/dinov2-small"
PUBLISHED_FILE = "model.safetensors"


def download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, PUBLISHED_FILE)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, PUBLISHED_FILE))
    except Exception as error:  # the client raises errors of its own and of its HTTP library
        cause = describe(error.__cause__ or error).partition("\n")[0][:300]  # it wraps what really went wrong
        raise WeightsUnavailableError(f"The pretrained weights {repository} cannot be downloaded: {cause}") from error
