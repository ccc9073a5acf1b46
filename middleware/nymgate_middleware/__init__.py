"""The gateway's policies, as ASGI layers that work around any ASGI app."""
