"""The tleap command: parse, call, print."""
