"""Remembers conversations, and recalls what bears on the next one."""
