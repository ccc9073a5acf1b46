"""From the name that a caller asks for to the provider that answers."""
