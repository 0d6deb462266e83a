"""Samples, augmentation, the training loop and the prediction pipeline."""

import os

# Read when timm loads the Hugging Face client, so it is set before any module here can.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
