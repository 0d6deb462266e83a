"""Widgets that show the state and turn clicks into calls on it."""
