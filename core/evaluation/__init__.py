"""Held-out splits and the scores measured on them. No torch."""
