"""The detector: text in, spans out."""
