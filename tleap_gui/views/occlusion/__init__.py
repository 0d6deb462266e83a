"""Drawing bars, and the scores under them."""
