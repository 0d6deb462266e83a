"""What to look at next, and repairing many frames at once."""
