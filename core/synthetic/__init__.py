"""Procedurally drawn cows with their true keypoints."""
