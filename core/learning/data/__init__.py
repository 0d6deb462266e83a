"""Turning labelled frames into augmented batches."""
