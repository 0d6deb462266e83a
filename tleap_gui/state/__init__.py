"""What the window shows and does, as objects that signal changes. No widgets."""
