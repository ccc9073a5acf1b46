"""Conversations that the gateway holds itself, for /ws and the channels."""
