"""The project's videos: their list, and the Project tab."""
