"""Checks JSON against callers' schemas, in processes apart from the gateway's."""
