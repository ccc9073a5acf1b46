"""Nymgate: a self-hosted LLM gateway that keeps personal data and secrets from providers."""
