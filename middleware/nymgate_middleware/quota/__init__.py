"""How fast a caller may go: requests and tokens over time, and calls in flight."""
