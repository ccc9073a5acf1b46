"""Where debug captures are kept."""
