"""Samples, augmentation, the training loop and the prediction pipeline."""

import os

# The Hugging Face client and OpenVINO read these as they load, so they are set before any module here can load them.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
# By default torch's idle threads spin for milliseconds, which makes it ten times as slow while the cores are shared.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")
