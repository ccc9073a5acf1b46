"""The only place that knows a provider's address, credential or quirks."""
