"""Runs an operator's cases against two configurations, and sets the results side by side."""
