"""The manual inside the app. Its pages are those in `docs/`."""
