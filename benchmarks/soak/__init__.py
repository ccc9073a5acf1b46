"""Mixed and unruly traffic for ten minutes, and what must hold after it."""
