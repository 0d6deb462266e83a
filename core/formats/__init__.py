"""File formats, each read into or written from plain values. Knows nothing of the store."""
