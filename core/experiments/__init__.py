"""The papers' protocols as plain data, and their tables and figures. No torch."""
