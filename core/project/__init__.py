"""The store: labels with their undo history, predictions and models."""
