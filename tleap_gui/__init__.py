"""The T-LEAP Studio window: a session that signals changes, and views of it."""
