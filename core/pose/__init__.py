"""Plain data: skeletons, poses, predictions, geometry, splits and model settings."""
