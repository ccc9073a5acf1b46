"""The configuration: its settings, and reading them from a file and the environment."""
