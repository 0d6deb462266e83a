"""Planning and applying an import; exports."""
