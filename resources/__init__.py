"""Skeleton presets, icons and the theme. Data only."""
