"""Linking detections into identities. Arrays in, arrays out; `linking.link` is the entry point."""
