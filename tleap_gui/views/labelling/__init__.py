"""The Video tab: playing, placing points and reviewing."""
