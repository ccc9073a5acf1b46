"""Where text, ids, usage and stream ends live in each API."""
