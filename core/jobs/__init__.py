"""Long work as plain job descriptions and events, and the workers that run them."""
