"""Networks with their losses and decoders. Knows nothing of projects or files."""
