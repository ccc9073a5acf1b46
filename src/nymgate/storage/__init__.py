"""Durable state, in SQL through SQLAlchemy Core."""
