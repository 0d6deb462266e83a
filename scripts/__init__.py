"""Scripts for setting up and for the manual."""
