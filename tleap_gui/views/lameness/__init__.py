"""The Lameness tab: the animals to check."""
