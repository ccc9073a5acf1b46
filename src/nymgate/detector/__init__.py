"""The gateway's side of the sidecar: running it, and asking it."""
