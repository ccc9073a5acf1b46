"""How much a caller may spend in a day or a month."""
