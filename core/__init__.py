"""Everything T-LEAP Studio can do to a project, without a window."""
