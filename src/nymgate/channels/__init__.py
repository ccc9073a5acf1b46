"""Chat through other services, which post their messages to /channels/NAME."""
