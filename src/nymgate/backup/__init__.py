"""One file that holds all of a gateway's state."""
