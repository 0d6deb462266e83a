"""The one prediction pipeline."""
