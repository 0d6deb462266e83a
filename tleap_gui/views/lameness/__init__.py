"""The Lameness tab: the cows to check."""
