"""Pseudonymises a request on its way in, and restores the answer on its way out."""
