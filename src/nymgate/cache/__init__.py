"""Where the response cache keeps its answers."""
