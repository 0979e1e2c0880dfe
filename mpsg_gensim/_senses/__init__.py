"""Learning senses, and reading a context."""
