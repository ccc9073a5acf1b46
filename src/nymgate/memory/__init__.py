"""Where memory is kept: recent turns, past conversations and long-term entries."""
