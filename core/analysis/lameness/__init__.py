"""Screening a herd for lameness, from the passes of its gait study."""
