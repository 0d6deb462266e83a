"""The Analysis tab: gait and open field."""
